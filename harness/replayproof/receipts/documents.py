"""Receipts, manifests and conclusions as bytes, and back."""

import itertools
import json
import re
from typing import Any, TypeVar

import msgspec

from replayproof import __version__
from replayproof.errors import InputError
from replayproof.model.receipt import RECEIPT_SCHEMA, Receipt
from replayproof.receipts.layout import MAX_NESTING

_Document = TypeVar("_Document")
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{}'))
_DEPTH_STEP = {ord("["): 1, ord("{"): 1, ord("]"): -1, ord("}"): -1}


class NewerFormatError(InputError):
    """Written by a later release, so neither readable nor known to be damaged."""


class _Header(msgspec.Struct):
    schema: str


def readable_json(document: Any) -> bytes:
    try:
        compact = msgspec.json.encode(document)
    except UnicodeEncodeError:
        # An error message may hold half a surrogate pair, and that must not cost the whole run.
        compact = json.dumps(msgspec.to_builtins(document), ensure_ascii=False).encode(errors="replace")
    return msgspec.json.format(compact, indent=2) + b"\n"


def read_receipt(content: bytes, where: str) -> Receipt:
    return read_document(content, where, Receipt, RECEIPT_SCHEMA)


def read_document(content: bytes, where: str, kind: type[_Document], schema: str) -> _Document:
    if _nests_too_deep(content):
        raise InputError(f"{where}: nests more than {MAX_NESTING} levels deep, which is the limit")
    try:
        _require_format(msgspec.json.decode(content, type=_Header).schema, schema, where)
        return msgspec.json.decode(content, type=kind)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        noun = re.findall("[A-Z][a-z]*", kind.__name__)[-1].lower()
        raise InputError(f"{where}: not a {noun} as replayproof writes it: {error}") from None


def _require_format(found: str, known: str, where: str) -> None:
    family, _, version = found.rpartition("/")
    known_family, _, known_version = known.rpartition("/")
    if family == known_family and version in map(str, range(1, int(known_version) + 1)):
        return  # A later format of a document only adds to what its reader knows.
    if family == known_family and version.isdecimal() and float(version) > int(known_version):
        raise NewerFormatError(
            f'{where}: the format "{found}" is newer than "{known}", which replayproof {__version__} reads.\n'
            "Upgrade replayproof."
        )
    raise InputError(f'{where}: the format is "{found}", where "{known}" was expected')


def _nests_too_deep(content: bytes) -> bool:
    """Counts the brackets outside strings, so that no parser has to recurse to find out."""
    unescaped = content.replace(b"\\\\", b"").replace(b'\\"', b"")
    marks = unescaped.translate(None, _NOT_STRUCTURE).replace(b'""', b"")
    brackets = b"".join(marks.split(b'"')[::2])
    return MAX_NESTING + 1 in itertools.accumulate(map(_DEPTH_STEP.__getitem__, brackets))
