"""Routes within the user's own grade and side slope."""
