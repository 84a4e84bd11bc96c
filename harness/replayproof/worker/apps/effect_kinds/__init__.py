"""One module for each kind in `wire.watching.EFFECT_KINDS`. Its `install` runs before the app loads."""
