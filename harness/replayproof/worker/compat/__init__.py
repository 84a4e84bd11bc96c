"""Every private name of LangGraph that the worker uses. No other package spells one.

`channels` holds the names inside a checkpoint, and imports nothing. `planning`, `serializers` and `savers`
wrap private functions and attributes. Each of them checks for what it uses, so that a release without it
ends in "cannot judge", and never in a finding about the user's app. `probes.probe_all` runs those checks.
"""
