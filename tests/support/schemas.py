"""The published JSON Schemas."""

import json

from jsonschema import Draft202012Validator

from support import ROOT


def validator(name):
    schema = json.loads((ROOT / f"schemas/{name}.schema.json").read_text())
    Draft202012Validator.check_schema(schema)
    return Draft202012Validator(schema)
