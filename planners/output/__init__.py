"""Routes, matrices and isochrones as files and pictures."""
