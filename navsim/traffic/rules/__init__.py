"""The kernels: how drivers follow, give way, change lanes, enter and leave."""
