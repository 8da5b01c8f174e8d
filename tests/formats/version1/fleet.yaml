version: 1
fleet:
  - vehicle: truck
    payload_kg: 4000
    plant: kinematic
    route: {objective: energy}
    trips:
      - {name: gravel, from: farm-mill, to: church-summit, depart_s: 5}
