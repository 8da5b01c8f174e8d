# What do three vehicles spend per km in the Tennessee hills, and what does routing for energy save?
#   navsim study examples/study/study.yaml
name: Least-energy routing in the Jacksboro hills
base:
  map: ../jacksboro.tif
  trips: trips.csv
  route:
    snap_m: 300 # a few cells, so that every vehicle finds ground to start on
grid:
  vehicle: [hmmwv, truck, ev-van]
  vehicle.payload_kg: [0, 800]
  route.objective: [distance, time, energy]
baseline:
  route.objective: distance
