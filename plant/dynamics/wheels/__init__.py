"""What happens at each wheel: its steering, spin, tyre, links and anti-lock brake."""
