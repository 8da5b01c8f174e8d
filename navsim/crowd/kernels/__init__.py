"""A crowd's tick, and the records that it works on."""
