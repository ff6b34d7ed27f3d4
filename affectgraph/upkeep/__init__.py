"""Jobs on a whole store: archive, export, erase, rederive, sweep and doctor."""
