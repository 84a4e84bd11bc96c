import jsonschema
import pytest

from replayproof.wire.examples import example

NODE = {
    "type": "object",
    "properties": {
        "next": {"anyOf": [{"$ref": "#/$defs/Node"}, {"type": "null"}]},
        "children": {"type": "array", "items": {"$ref": "#/$defs/Node"}},
    },
    "required": ["next", "children"],
}


@pytest.mark.parametrize(
    "schema",
    [
        {"type": "integer", "exclusiveMinimum": 10, "multipleOf": 5},
        {"type": "integer", "exclusiveMaximum": 0},
        {"type": "number", "exclusiveMinimum": 0, "exclusiveMaximum": 1},
        {"type": ["null", "string"], "minLength": 12},
        {"type": "string", "maxLength": 3},
        {"type": "string", "format": "date"},
        {"type": "array", "minItems": 2, "items": {"enum": ["a", "b"]}},
        {"type": "array", "prefixItems": [{"type": "integer"}, {"type": "boolean"}], "maxItems": 2},
        {"allOf": [{"properties": {name: {"const": name}}, "required": [name]} for name in "ab"]},
        {"$defs": {"Node": NODE}, "$ref": "#/$defs/Node"},
    ],
)
def test_the_example_fits_its_schema(schema):
    assert example(schema) is not None
    jsonschema.validate(example(schema), schema, format_checker=jsonschema.FormatChecker())
