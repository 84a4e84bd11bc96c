"""Which cases a shard runs."""

import re
from collections.abc import Sequence

from replayproof.errors import InputError
from replayproof.model.manifest import Shard
from replayproof.runner import Case


def parse_shard(text: str) -> Shard:
    found = re.fullmatch(r"\s*(\d{1,6})\s*/\s*(\d{1,6})\s*", text)
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise InputError(f'--shard "{text}" must be I/N, with I counted from 1 to N, such as 2/4.')
    return Shard(int(found[1]), int(found[2]))


def share(cases: Sequence[Case], shard: Shard) -> list[Case]:
    """Dealt out store by store, or with four stores and four shards one shard would get all of one."""
    dealt = sorted(cases, key=lambda case: (case.environments, case.store_name, case.id))
    mine = {case.id for case in dealt[shard.index - 1 :: shard.total]}
    return [case for case in cases if case.id in mine]
