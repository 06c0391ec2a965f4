"""Chat commands, each defined once for every adapter."""
