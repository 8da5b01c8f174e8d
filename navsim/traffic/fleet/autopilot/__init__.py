"""Drives the plants of fleet vehicles with the path follower, within what traffic allows.

Once a tick the traffic rules give a vehicle's car a lane, a speed and a point to stop short of.
Several times a tick the plant is steered along that lane, at the speeds of its planned route unless
the rules asked for less; a turn that is too tight for the lane is steered on the planned line.
Afterwards the car moves as far as the plant really did.
"""
