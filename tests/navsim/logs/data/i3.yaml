# The BMW i3 (60 Ah) as its brochure has it. The mass is the EU's, with a driver.
name: BMW i3 60 Ah
curb_mass_kg: 1270
length_m: 3.999
width_m: 1.775
height_m: 1.578
wheelbase_m: 2.57
max_speed_mps: 41.7
drag_coefficient: 0.29
frontal_area_m2: 2.38
motor: {power_w: 125000, torque_nm: 250}
battery: {capacity_kwh: 18.8}
driveline: {drive: rear}
