"""What the search tries: other inputs, replies and answers. These modules only generate, and play nothing."""
