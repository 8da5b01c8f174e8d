version: 1
name: Every key of version 1
map: pass.osm
dem: pass.tif
coordinates: lonlat
objective: cost
temperature_c: -5
wind: [4, 270]
battery_health: 0.9
congestion: 1.2
service_s: 120
plug_in_s: 90
route: {snap_m: 400}
depots:
  - {name: yard, at: [10.0, 45.0], overnight: {window: ["20:00", "06:00"], plug_kw: 22, limit_kw: 30}}
  - {name: store, at: [10.1, 45.0]}
fleet:
  - name: van
    vehicle: ev-van
    count: 2
    start: yard
    shift: ["08:00", "17:00"]
    charge: 1.0
    reserve: 0.15
    payload_kg: 100
    capacity_kg: 900
    driver: calm
    breaks: [{begins: ["12:00", "13:00"], duration_s: 1800}]
    reload: {at: [yard, store], duration_s: 600}
    at_stops: heating
    cost: {per_day: 50, per_hour: 18, per_km: 0.1}
  - {vehicle: truck, start: [10.1, 45.0], end: yard, shift: ["22:00", "06:00"], route: {avoid: toll}}
jobs: jobs.csv
chargers: chargers.csv
prices: {kwh: 0.27, litre: 1.6, co2_kg_per_kwh: 0.2, currency: EUR}
