"""`remembot setup` and `remembot doctor`. docs/setup.md describes both."""
