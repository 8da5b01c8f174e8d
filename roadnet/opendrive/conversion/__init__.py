"""From a road map to the lane graph, and back."""
