version: 1
features: [grade_cost, clearance]
layers:
  - weights: [[0, 0], [0, 0], [0.5, 0]]
    biases: [0, 0, 0]
