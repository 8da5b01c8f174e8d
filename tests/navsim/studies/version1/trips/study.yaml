version: 1
base: {map: ramp.tif, trips: trips.csv, vehicle: hmmwv}
grid:
  vehicle.payload_kg: [0, 500]
