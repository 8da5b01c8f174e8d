"""A fleet's day: its file and tables, the plan on a map, and the report."""
