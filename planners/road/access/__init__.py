"""What is open to a vehicle and a request, and at what speed."""
