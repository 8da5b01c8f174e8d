"""What `--out` writes of a planned day: tables, GeoJSON, GPX and the report."""
