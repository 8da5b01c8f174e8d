# A small mixed fleet on the Jacksboro terrain, whose coordinates are longitude and latitude.
terrain: jacksboro.tif
seed: 1
dt: 0.1
duration: 1200 # or until all have arrived

fleet:
  - name: patrol
    vehicle: hmmwv
    random:
      count: 6
      area: [-84.26, 36.58, -84.24, 36.60]

  - name: van
    vehicle: ev-van
    payload_kg: 400
    interval_s: 20
    dwell_s: 30
    trips:
      - from: [-84.258, 36.582]
        stops: [[-84.250, 36.586]]
        to: [-84.242, 36.590]
      - from: [-84.242, 36.590]
        to: [-84.258, 36.582]

obstacles:
  - points: [[-84.251, 36.592]]
    radius_m: 150
    from_s: 30
    until_s: 300
