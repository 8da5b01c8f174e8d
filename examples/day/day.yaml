# A made-up day of deliveries in the hills. docs/tutorials/electric-vans.md works through it.
version: 1
name: Deliveries from Millbrook
map: roads.osm
dem: ../jacksboro.tif
objective: cost
congestion: 1.15
depots:
  - name: Millbrook
    at: [-84.15917, 36.57833]
    overnight: {window: ["19:00", "07:00"], plug_kw: 11, limit_kw: 30}
fleet:
  - name: van
    vehicle: ev-van
    count: 6
    start: Millbrook
    shift: ["08:00", "16:00"]
    charge: 1.0
    reserve: 0.15
    capacity_kg: 1200
    breaks: [{begins: ["11:30", "13:30"], duration_s: 1800}]
    cost: {per_day: 55, per_hour: 22, per_km: 0.08}
jobs: jobs.csv
chargers: chargers.csv
prices: {kwh: 0.25, litre: 1.6, co2_kg_per_kwh: 0.2, currency: EUR}
