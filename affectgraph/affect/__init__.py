"""The rules, as pure functions. Time is an argument, and nothing here does I/O."""
