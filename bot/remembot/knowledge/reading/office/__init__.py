"""Word processors' files, spreadsheets and slides."""
