# The body of the electric van, with a diesel engine. The figures are estimates.
extends: ev-van
name: diesel van
fuel: diesel
curb_mass_kg: 2200
gross_mass_kg: 3500
accessories_w: 700
engine: {power_w: 110000, tank_l: 70}
