"""A server's shared memory: how fast and how well it is searched, and how fast history comes in."""
