"""How vehicles keep apart: claims on the ground ahead, and manoeuvres round one another."""
