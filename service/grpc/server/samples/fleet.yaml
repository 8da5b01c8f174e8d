fleet:
  - vehicle: ev-van
    trips: [{from: west, to: east, depart_s: 1}]
