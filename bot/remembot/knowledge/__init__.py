"""The knowledge base: reading documents, keeping them, and finding passages in them."""
