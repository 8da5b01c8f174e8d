"""The routes of the traffic's cars, and what changes them under way."""
