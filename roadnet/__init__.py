"""One lane graph for every road format."""
