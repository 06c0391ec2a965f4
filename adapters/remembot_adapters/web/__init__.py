"""What `remembot run` serves over HTTP."""
