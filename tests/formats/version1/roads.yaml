version: 1
roads: ../../../examples/town/town.net.xml
begin: 100
stations: [{name: plug, at: [400, -1.6], power_kw: 50}]
fleet:
  - vehicle: ev-van
    payload_kg: 500
    trips:
      - {from: farm-mill, to: [620, -1.6], stops: [{station: plug, dwell_s: 60, payload_kg: 0}]}
