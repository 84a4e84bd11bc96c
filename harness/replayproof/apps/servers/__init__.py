"""The servers that a check can go through, as the user describes them."""
