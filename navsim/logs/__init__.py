"""Drive cycles and logged trips, and the energy that they take."""
