"""`remembot setup` and `remembot doctor`. docs/running/setup.md describes both."""
