"""What routers keep between requests, in memory and on disk."""
