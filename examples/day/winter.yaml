name: Electric vans in place of diesels
base: {day: day.yaml, iterations: 4000}
cases:
  - {name: diesel, fleet.0.vehicle: diesel-van.yaml, fleet.0.cost.per_day: 45}
  - {name: electric}
  - {name: electric and worn, battery_health: 0.7}
grid:
  temperature_c: [20, -10]
baseline: diesel
common_seeds: true
