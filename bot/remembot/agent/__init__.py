"""The graph that answers a turn."""
