"""Studies: many runs of one base, compared."""
