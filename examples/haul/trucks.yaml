name: How many trucks the loader needs
base: {episode: quarry.yaml}
grid:
  fleet.0.trips.0.count: [1, 2, 4]
