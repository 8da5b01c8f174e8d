version: 2
fleet:
  - vehicle: ev-van
    name: parcels
    interval_s: 7
    dwell_s: 30
    trips:
      - {from: farm-mill, to: church-summit}
      - {from: [300, 0], to: [620, 0], stops: [[400, 0]]}
