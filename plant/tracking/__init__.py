"""The one driver: the speed profile, the path follower and the ground under the wheels."""
