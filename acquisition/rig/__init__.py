"""The rig file, and the shaker, hammer and ambient tests that are run from it."""
