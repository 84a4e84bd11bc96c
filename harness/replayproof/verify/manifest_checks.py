"""All that can be recomputed of a manifest."""

import collections
import re
from collections.abc import Iterator, Mapping

from replayproof.model.digests import run_digest
from replayproof.model.manifest import EnvironmentRecord, Manifest
from replayproof.model.verdicts import count
from replayproof.receipts.layout import CONCLUSIONS
from replayproof.receipts.seal import SEALS

_PIN = re.compile(r"^([\w.-]+)(?:==| @ )(\S+)", re.MULTILINE)


def contradictions(manifest: Manifest) -> Iterator[str]:
    entries = manifest.receipts
    if manifest.digest != run_digest(entry.digest for entry in entries):
        yield "its digest is not that of the receipts it lists"
    if manifest.counts != (due := count(entry.verdict for entry in entries)):
        yield f"its counts are not those of the receipts it lists, which are {due}"
    if len(entries) > manifest.planned:
        yield f"it lists {len(entries)} receipts, but only {manifest.planned} cases were planned"
    if len(entries) < manifest.planned and not manifest.partial:
        yield f"it claims a whole run, but lists only {len(entries)} of {manifest.planned} planned cases"
    for file, times in collections.Counter(entry.file for entry in entries).items():
        if times > 1:
            yield f"it lists {file} {times} times"
    yield from _kind_contradictions(manifest)
    for environment in manifest.environments:
        if environment.lock not in manifest.files and environment.error is None:
            yield f'it does not list {environment.lock}, the lock of "{environment.name}"'


def _kind_contradictions(manifest: Manifest) -> Iterator[str]:
    kind = manifest.kind
    concluded = [each for each, file in CONCLUSIONS.items() if file in manifest.files]
    may_lack_it = manifest.partial or (kind == "check" and manifest.seals < SEALS)  # As in its format 1.
    if kind != "run" and kind not in CONCLUSIONS:
        yield f'its kind is "{kind}", which no command writes'
    elif concluded and kind not in concluded:
        yield f'its kind is "{kind}", but it lists {CONCLUSIONS[concluded[0]]}'
    elif kind != "run" and not concluded and not may_lack_it:
        yield f'its kind is "{kind}", but it does not list {CONCLUSIONS[kind]}'


def python_contradictions(manifest: Manifest, used: Mapping[str, set[str]]) -> Iterator[str]:
    """`used` are the receipts' versions by environment: several, if machines shared the run."""
    for each in manifest.environments:
        if (versions := used.get(each.name)) and each.python not in versions:
            yield f'it gives "{each.name}" Python {each.python}, but its receipts ran on {min(versions)}'


def lock_contradictions(lock: bytes, environment: EnvironmentRecord) -> Iterator[str]:
    """Digests cover the pins and not the lock, so a lock has to be tied to them."""
    locked, used = set(_PIN.findall(lock.decode(errors="replace"))), set(environment.pins.items())
    for name, version in sorted(used - locked):
        yield f'it does not pin {name}=={version}, which "{environment.name}" used'
    for name, version in sorted(locked - used):
        yield f'it pins {name}=={version}, which "{environment.name}" did not use'
