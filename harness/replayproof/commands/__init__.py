"""One module or package for each command. Each plans its work, and returns a result to print."""
