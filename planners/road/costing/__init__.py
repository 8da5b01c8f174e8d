"""What edges, turns and whole routes cost one vehicle."""
