"""Starting, talking to and ending the processes of an environment under test."""

from replayproof.processes.child import Child, OperationFailed, ProcessFailure, ProcessTimeout
from replayproof.processes.launcher import Launcher

__all__ = ["Child", "Launcher", "OperationFailed", "ProcessFailure", "ProcessTimeout"]
