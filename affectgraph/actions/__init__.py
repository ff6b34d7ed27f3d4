"""Read tool calls. The hook around each call imports these, so they stay light."""
