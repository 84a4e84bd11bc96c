"""Rows of the report's first screen that stories in several files answer.

A row reads as a promise, so every scenario that can break it must name it, and not only those that keep it.
"""

SURVIVES = "A waiting run survives a restart"
CONTINUES = "Killed mid-run, it continues"
KEEPS_THE_ANSWER = "Killed after approval, it does not ask again"
GOES_ON = "After an error, it goes on where it failed"
ACTS_ONCE = "An action happens once"
REJECTION_STOPS_IT = "Nothing is done without an approval"
RIGHT_QUESTION = "An answer reaches only the question it was given to"
RENAMED = "It survives a renamed node"
SAME_VALUES = "Values come back as they were saved"
APART = "Threads never see each other's state"
