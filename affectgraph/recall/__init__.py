"""All reads: recall, states and their causes, and advice."""
