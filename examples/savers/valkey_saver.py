"""ValkeySaver of langgraph-checkpoint-aws[valkey]. Its keys take no prefix, so each case has a database.

VALKEY_URL is valkey://HOST:PORT, of an empty server that you will throw away. A case or a kill point takes
one numbered database, so start it with --databases 16384.
"""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

from langgraph_checkpoint_aws import ValkeySaver
from valkey import Valkey


@contextlib.contextmanager
def saver(folder: str) -> Iterator[ValkeySaver]:
    url, number = os.environ["VALKEY_URL"], Path(folder, "database")
    if not number.exists():
        with Valkey.from_url(url) as counter:
            number.write_text(str(counter.incr("replayproof:databases")))
    with ValkeySaver.from_conn_string(f"{url}/{number.read_text()}") as opened:
        yield opened


saver.server = lambda opened: f"Valkey {opened.client.info('server')['valkey_version']}"
