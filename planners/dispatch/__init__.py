"""A fleet's day: who takes which job, in what order, and where to charge. It sees only matrices."""
