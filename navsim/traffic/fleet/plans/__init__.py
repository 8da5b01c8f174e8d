"""The trips and routes of fleet vehicles on roads, planned before they are driven."""
