"""Fits a vehicle to the energy that its trips were measured to take."""
