"""Starting a SUMO, and talking to it over TraCI."""
