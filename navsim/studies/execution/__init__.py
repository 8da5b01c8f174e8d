"""Where runs happen: in worker processes, on this machine or on a cluster."""
