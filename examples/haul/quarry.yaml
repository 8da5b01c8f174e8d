# Trucks between a loader and a dump, on the Jacksboro terrain.
terrain: ../jacksboro.tif
dt: 0.1
duration: 1800

stations:
  - {name: loader, at: [-84.258, 36.582]}
  - {name: dump, at: [-84.254, 36.584], bays: 2}

fleet:
  - vehicle: truck
    trips:
      - from: [-84.257, 36.5815]
        count: 3
        stops:
          - {station: loader, dwell_s: 120, payload_kg: 4000}
          - {station: dump, dwell_s: 30, payload_kg: 0}
        repeat: 100
