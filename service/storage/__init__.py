"""A server's data folder: uploads and recordings, kept apart by owner."""
