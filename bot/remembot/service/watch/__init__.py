"""Knowing what is failing, and telling the operator."""
