"""Recall: candidates, paths, ranking, explanation."""
