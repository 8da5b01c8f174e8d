"""Those who drive in the script's place: a plant's driver, and a controller's stand-in."""
