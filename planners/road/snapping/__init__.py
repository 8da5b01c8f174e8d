"""From users' points to places on the roads."""
