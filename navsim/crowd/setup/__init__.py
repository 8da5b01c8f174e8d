"""What a crowd is made from: the episode file, its knobs, missions and obstacles."""
