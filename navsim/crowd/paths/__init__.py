"""Paths for a crowd's vehicles: made by forces, fitted to the ground, and taken up."""
