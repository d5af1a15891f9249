"""Simulated structures, for demonstrations, the mock DAQ and tests."""
