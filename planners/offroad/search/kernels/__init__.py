"""The compiled searches, and the steps that they share."""
