"""A database query as a source. `connection` imports SQLAlchemy, so it is itself imported only when needed."""
