"""The typed store, and the only caller of Cypher."""
