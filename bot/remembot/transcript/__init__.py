"""The transcript: the source of truth, from which everything else can be rebuilt."""
