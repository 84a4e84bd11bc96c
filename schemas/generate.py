"""Write the JSON Schemas in this folder from the model: `python schemas/generate.py`."""

import ast
import itertools
import json
from pathlib import Path

import msgspec

from replayproof import model
from replayproof.model import audit, migration
from replayproof.model.bisection import BISECTION_SCHEMA, Bisection
from replayproof.model.check import CHECK_SCHEMA, CheckSummary
from replayproof.model.comparison import COMPARISON_SCHEMA, RELATIONS, ReleaseComparison
from replayproof.model.exploration import EXPLORATION_SCHEMA, Exploration
from replayproof.model.manifest import MANIFEST_SCHEMA, Manifest
from replayproof.model.receipt import RECEIPT_SCHEMA, Receipt
from replayproof.model.verdicts import VERDICTS


class Audit(audit.Summary, frozen=True, kw_only=True):
    """audit.json, and what `audit --json` prints, which also has the `threads`."""

    threads: tuple[audit.Thread, ...] = ()


class Migration(migration.MigrationSummary, frozen=True, kw_only=True):
    """migration.json, and what `migrate --json` prints, which also has the `threads`."""

    threads: tuple[migration.MigratedThread, ...] = ()


def _field_notes() -> dict[str, dict[str, str]]:
    """The docstring under each field of the model, by class. Python keeps these only in the source."""
    notes: dict[str, dict[str, str]] = {}
    for file in Path(model.__file__).parent.glob("*.py"):
        for struct in ast.parse(file.read_text(encoding="utf-8")).body:
            if not isinstance(struct, ast.ClassDef):
                continue
            for pair in itertools.pairwise(struct.body):
                match pair:
                    case ast.AnnAssign(ast.Name(field)), ast.Expr(ast.Constant(str(text))):
                        notes.setdefault(struct.name, {})[field] = " ".join(text.split())
    of_an_audit = notes[audit.Summary.__name__]
    of_a_migration = of_an_audit | notes[migration.MigrationSummary.__name__]
    return {**notes, Audit.__name__: of_an_audit, Migration.__name__: of_a_migration}


FIELD_NOTES = _field_notes()


def schemas() -> dict[str, str]:
    """Each schema's text, by file name."""
    return {
        "manifest.schema.json": _schema(Manifest, MANIFEST_SCHEMA, VERDICTS),
        "receipt.schema.json": _schema(Receipt, RECEIPT_SCHEMA),
        "check.schema.json": _schema(CheckSummary, CHECK_SCHEMA),
        "comparison.schema.json": _schema(ReleaseComparison, COMPARISON_SCHEMA, RELATIONS),
        "bisection.schema.json": _schema(Bisection, BISECTION_SCHEMA),
        "exploration.schema.json": _schema(Exploration, EXPLORATION_SCHEMA),
        "audit.schema.json": _schema(Audit, audit.SCHEMA, audit.STATUSES, ("replayproof/audit/1",)),
        "migration.schema.json": _schema(Migration, migration.MIGRATION_SCHEMA, audit.STATUSES),
    }


def _schema(
    document: type, format_name: str, counted: tuple[str, ...] = (), earlier: tuple[str, ...] = ()
) -> str:
    definitions = msgspec.json.schema(document)["$defs"]
    root = definitions.pop(document.__name__)
    root["properties"]["schema"] = {"enum": [*earlier, format_name]} if earlier else {"const": format_name}
    root["required"] = list(dict.fromkeys(["schema", *root["required"]]))
    if counted:
        # An audit of an earlier release has no count of unproven threads.
        root["properties"]["counts"]["required"] = [name for name in counted if name != "unproven"]
    for definition in (root, *definitions.values()):
        for name, text in FIELD_NOTES.get(definition["title"], {}).items():
            definition["properties"][name]["description"] = text
        for name in definition["properties"].keys() & {"digest", "sha256"}:
            definition["properties"][name]["pattern"] = "^[0-9a-f]{64}$"
    schema = {"$schema": "https://json-schema.org/draft/2020-12/schema", **root, "$defs": definitions}
    return json.dumps(schema, indent=2) + "\n"


if __name__ == "__main__":
    for file_name, text in schemas().items():
        Path(__file__).with_name(file_name).write_text(text, encoding="utf-8")
