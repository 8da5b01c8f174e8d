"""The commands about one vehicle: its energy, its handling, and links to its plant."""
