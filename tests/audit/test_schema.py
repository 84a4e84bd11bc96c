import json

from support.schemas import validator


def test_what_an_audit_prints_and_saves_fits_the_schema(shop, db):
    printed = shop.scan(shop.version(('("gate", gate)', '("door", gate)')), db, "--json").json
    schema = validator("audit")
    assert printed["counts"]["blocked"] == 3
    schema.validate(printed)
    schema.validate(json.loads((shop.out / "audit.json").read_text()))
    assert not schema.is_valid(printed | {"threads": [printed["threads"][0] | {"status": "fine"}]})
