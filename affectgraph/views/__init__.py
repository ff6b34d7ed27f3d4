"""Reads other than recall: scenarios, states, causes, the persona and advice."""
