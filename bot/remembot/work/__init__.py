"""From a stored message to a delivered reply, and the work that runs in the background."""
