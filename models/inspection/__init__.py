"""Numbers for people to look at: curves by state, principal components, and where verdicts go wrong."""
