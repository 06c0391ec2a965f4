"""What is used, and the limits on it."""
