"""All that can be recomputed of one receipt, alone and against its manifest."""

from collections.abc import Iterator
from typing import Any

import msgspec

from replayproof.model.digests import case_digest, source_file
from replayproof.model.manifest import Manifest, ReceiptEntry
from replayproof.model.receipt import Receipt
from replayproof.model.verdicts import verdict_of
from replayproof.receipts.run_folder import entry_for
from replayproof.wire.values import same_encoded


class _AsWritten(msgspec.Struct):
    """Untyped, so that a field which the model does not know still counts towards the digest."""

    inputs: Any
    findings: Any


def contradictions(
    receipt: Receipt, content: bytes, entry: ReceiptEntry, manifest: Manifest
) -> Iterator[str]:
    written = msgspec.json.decode(content, type=_AsWritten)
    try:
        if case_digest(written.inputs, written.findings) != receipt.digest:
            yield "its digest is not that of its inputs and findings"
    except ValueError as error:
        yield f"its inputs and findings have no RFC 8785 form: {error}"
    yield from _verdicts(receipt)
    expected = entry_for(receipt, content)
    for field in ReceiptEntry.__struct_fields__:
        if field != "sha256" and not same_encoded(getattr(entry, field), getattr(expected, field)):
            yield f'the manifest gives it another "{field}"'
    yield from _environments(receipt, manifest)
    yield from _sources(receipt, manifest)


def _verdicts(receipt: Receipt) -> Iterator[str]:
    if (due := verdict_of(receipt.findings)) != receipt.verdict:
        yield f'its verdict is "{receipt.verdict}", but its findings make it "{due}"'
    for finding in receipt.findings:
        if finding.verdict in ("holds", "hazard", "violated"):
            as_wanted = same_encoded(finding.observed, finding.want)
            if as_wanted != (finding.verdict == "holds"):
                seen = "what was wanted" if as_wanted else "another value than was wanted"
                yield f'the check "{finding.check}" says "{finding.verdict}", but observed {seen}'
            elif finding.verdict == "hazard" and finding.hazard is None and finding.code is None:
                yield f'the check "{finding.check}" says "hazard", but gives no cause'


def _environments(receipt: Receipt, manifest: Manifest) -> Iterator[str]:
    names, used = receipt.run.environments, receipt.inputs.environments
    if len(names) != len(used):
        yield f"it names {len(names)} environments, but has the pins of {len(used)}"
    recorded = {environment.name: environment for environment in manifest.environments}
    for name, pins in zip(names, used, strict=False):
        if name not in recorded:
            yield f'the manifest does not have its environment "{name}"'
        elif pins.pins != recorded[name].pins:
            yield f'its pins are not those that the manifest gives for "{name}"'
        elif pins.requirements_sha256 != recorded[name].requirements_sha256:
            yield f'its requirements file is not the one that the manifest gives for "{name}"'


def _sources(receipt: Receipt, manifest: Manifest) -> Iterator[str]:
    # A user's project is hashed and never copied, and such a case names no story.
    must_be_saved = receipt.about.story is not None
    if must_be_saved and receipt.about.story not in receipt.inputs.sources:
        yield f'its story "{receipt.about.story}" is not among its sources'
    for name, used in receipt.inputs.sources.items():
        path = source_file(name, used)
        if path not in manifest.files:
            if must_be_saved:
                yield f"it ran {path}, which the manifest does not list"
        elif manifest.files[path] != used:
            yield f"it ran another {path} than the manifest lists"
