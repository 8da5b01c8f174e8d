"""Times, breaks and charging along a fixed order of stops. It sees only matrices."""
