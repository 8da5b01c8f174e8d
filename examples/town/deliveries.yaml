# navsim run deliveries.yaml --legs legs.csv
version: 1
roads: town.net.xml
demand: [town.add.xml, town.rou.xml]
stations:
  - {name: plug, at: [400, -1.6], power_kw: 50}
fleet:
  - vehicle: ev-van
    payload_kg: 900
    route: {charge: 0.5}
    trips:
      - name: van
        from: farm-mill
        to: school-harbour
        stops:
          - {name: bakery, at: [200, -1.6], dwell_s: 60, latest_s: 300, payload_kg: 400}
          - {station: plug, charge_to: 0.55}
