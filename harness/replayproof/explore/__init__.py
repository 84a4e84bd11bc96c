"""Generated cases, how they are played, their shrinking and their scripts.

There are two searches, `graphs` and `savers`. Each is a `Search`: five functions over its own kind of case.
A case is frozen dataclasses, made from a seed and a number alone, so it is never saved or sent.
"""
