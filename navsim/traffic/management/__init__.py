"""What controls the traffic: signals, their detectors, speed signs and closures."""
