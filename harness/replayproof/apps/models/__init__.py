"""Stand-ins for the app's chat model."""
