"""What a run does: plan trips or a day, drive a cycle, or play an episode."""
