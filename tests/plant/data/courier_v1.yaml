version: 1
name: courier
curb_mass_kg: 1850
payload_kg: 250
wheelbase_m: 2.9
drag_coefficient: 0.32
motor:
  power_w: 90000
battery:
  capacity_kwh: 45.5
driveline:
  drive: front
