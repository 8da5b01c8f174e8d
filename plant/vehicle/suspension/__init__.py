"""A suspension's geometry, from tables or from its hardpoints."""
