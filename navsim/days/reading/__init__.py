"""The day file and its tables."""
