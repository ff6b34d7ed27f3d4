"""The only way in: observe, calls, import and the journal."""
