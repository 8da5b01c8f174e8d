"""What a router is asked: trips, drawn lines and options."""
