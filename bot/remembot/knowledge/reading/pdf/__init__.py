"""PDF, whose pages hold only placed letters, lines and pictures."""
