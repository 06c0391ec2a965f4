"""The running bot: intake, replies, background work, imports, and what an operator does."""
