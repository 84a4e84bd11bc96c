"""Pure functions from histories to faults. They read no clock and no prose."""
