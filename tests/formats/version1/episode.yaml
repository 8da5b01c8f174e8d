version: 1
terrain: {file: ramp.asc, crs: local, grip: 0.8}
seed: 3
dt: 0.1
duration: 120
route: {objective: energy}
net: net.yaml
fleet:
  - name: van
    vehicle: ev-van
    payload_kg: 250
    plant: kinematic
    trips:
      - {name: out, from: [20, 20], to: [140, 20], stops: [{at: [80, 20], dwell_s: 5}]}
  - name: patrol
    vehicle: hmmwv
    interval_s: 2
    random: {count: 2, area: [10, 50, 150, 90]}
obstacles:
  - {points: [[80, 38]], radius_m: 2, from_s: 1, until_s: 30}
