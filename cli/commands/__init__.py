"""One module for each command. Each imports the library inside `command`, so that --help is quick."""
