"""Bringing in the files that labs already hold. Each reader yields tables, and tables become records."""
