"""Who is asking, what they may do and spend, and what their audience may read."""
