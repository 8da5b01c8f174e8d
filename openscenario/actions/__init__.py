"""A class for each action of the standard, which reads its element and starts it on an entity."""
