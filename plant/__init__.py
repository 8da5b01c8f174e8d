"""Vehicle descriptions, the energy model, governors, tyres, powertrains and dynamics."""
