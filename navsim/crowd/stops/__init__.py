"""The stops of a crowd: legs, queues and bays on open ground."""
