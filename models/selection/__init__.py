"""Choosing a few features out of thousands."""
