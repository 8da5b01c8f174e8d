"""What a run does: plan trips, drive a cycle, or play an episode."""
