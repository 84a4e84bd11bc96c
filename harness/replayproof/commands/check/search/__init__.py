"""Searches for the conversation that breaks the gate.

`exploring` tries variants of the user's conversation on a cheap host. One that reaches a new question or
call, or shows a new fault, becomes a path of the check, and real processes put it through the usual cases.
`experiments` need no path of their own: other answers, a second thread, a later turn. Those that show a
fault on the cheap host are played again in real processes. Only real processes report a finding.
"""
