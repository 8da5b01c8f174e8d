"""Tables as people save them, with their numbers and units."""
