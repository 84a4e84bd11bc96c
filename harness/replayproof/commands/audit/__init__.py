"""Tells which stored threads new code would harm: a read-only scan, and a rehearsal on a copy."""

from replayproof.commands.audit.auditing import audit
from replayproof.commands.audit.merging import merge_audits
from replayproof.commands.audit.results import Audit
from replayproof.model.audit import AuditFinding, Cause, Reason, Summary, Thread

__all__ = ["Audit", "AuditFinding", "Cause", "Reason", "Summary", "Thread", "audit", "merge_audits"]
