"""Reads vector files: GeoJSON, GeoPackage, Shapefile and KML."""
