"""Outside controllers: what they see, what they may order, and ways to plug them in."""
