# An hour's haulage in a made-up pit, 40 m deep, with one spiral ramp.
terrain: pit.tif
dt: 0.2
duration: 3600
route: {max_grade: 10%}

stations:
  - {name: loader, at: [499980, 6599970]}
  - {name: crusher, at: [500000, 6599720]}

fleet:
  - vehicle: haul-truck
    trips:
      - from: [499880, 6599760]
        count: 3
        stops:
          - {station: loader, dwell_s: 150, payload_kg: 90000}
          - {station: crusher, dwell_s: 60, payload_kg: 0}
        repeat: 100
