"""The commands that run episodes, and that read their recordings."""
