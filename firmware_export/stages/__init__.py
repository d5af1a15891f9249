"""One emitter for each stage of a model: it lays out the tables and constants that its template reads."""
