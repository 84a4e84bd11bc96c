"""What a store costs. Measurements stay out of the digest and fail no run."""

from replayproof.commands.cost.measuring import measure

__all__ = ["measure"]
