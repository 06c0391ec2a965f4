"""PostgreSQL: starting it, connecting to it and migrating it."""
