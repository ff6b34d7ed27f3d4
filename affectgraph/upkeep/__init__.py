"""Maintenance: sweeping decayed values, and rebuilding states from the log."""
