"""Choosing, fitting and calibrating a model."""
