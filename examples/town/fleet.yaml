# navsim run town.sumocfg --set fleet=fleet.yaml
version: 2
fleet:
  - vehicle: truck
    payload_kg: 4000
    plant: kinematic
    trips:
      - {name: gravel, from: farm-mill, to: church-summit, depart_s: 30}
  - vehicle: ev-van
    name: parcels
    plant: bicycle
    depart_s: 20
    interval_s: 60
    trips: trips.csv
