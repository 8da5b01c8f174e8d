name: How many trucks the loader needs
base: {episode: shift.yaml}
grid:
  fleet.0.trips.0.count: [2, 3, 4, 5]
