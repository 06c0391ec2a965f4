"""The ways into Remembot, and the wiring that joins them to the core. Every module is internal."""
