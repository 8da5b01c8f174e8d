"""`navsim demo`: the whole path on a real terrain, as a client of the service."""
