"""The rules of belief, as pure functions: a model proposes, and these decide."""
