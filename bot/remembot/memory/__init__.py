"""Memory: a chat's window and running summary, and a person's facts and summaries."""
