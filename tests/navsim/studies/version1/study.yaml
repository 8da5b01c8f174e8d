version: 1
base:
  cycle: trace.csv
  vehicle: sedan
grid:
  vehicle.payload_kg: [0, 100, 200]
seed: 1
