"""The metre-by-metre path of a route that was found."""
