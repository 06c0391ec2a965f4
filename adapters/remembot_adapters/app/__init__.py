"""The registry of platforms, and the one place that wires everything together."""
