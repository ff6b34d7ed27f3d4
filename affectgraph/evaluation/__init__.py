"""Score a memory on labelled data, in a scratch store."""
