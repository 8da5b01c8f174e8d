"""Energy over a speed trace or a logged trip."""
