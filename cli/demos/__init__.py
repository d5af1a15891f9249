"""The demos: scripts of the calls that a user would make, on simulated structures."""
