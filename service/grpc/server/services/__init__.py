"""A module for each `.proto` service. Each translates, and calls down."""
