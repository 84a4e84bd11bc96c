"""The page of a run's cases."""
