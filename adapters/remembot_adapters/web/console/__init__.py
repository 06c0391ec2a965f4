"""The operator's web console. It holds no rules and no SQL: those are in `remembot.operating`."""
