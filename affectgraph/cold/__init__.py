"""Cold storage, and the other work on whole scenarios: export, erasure and reindexing."""
