"""The running actions, which set speeds and move entities."""
