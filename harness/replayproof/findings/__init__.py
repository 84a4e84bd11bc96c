"""From faults to findings, for every command: `grouping` makes one of each fault, and `words` tells it."""
