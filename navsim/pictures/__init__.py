"""Pictures of recordings, and the shapes that they share with the viewer."""
