"""What an erase selects, follows and removes; and the export of what is held."""
