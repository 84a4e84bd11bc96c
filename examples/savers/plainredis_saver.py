"""AsyncRedisSaver of langgraph-checkpoint-plainredis, which has no sync methods. Each case has a key prefix.

REDIS_URL is redis://HOST:PORT. The keys, named replayproof_*, are left behind.
"""

import contextlib
import hashlib
import os
from collections.abc import AsyncIterator

from langgraph_checkpoint_plainredis import AsyncRedisSaver


@contextlib.asynccontextmanager
async def saver(folder: str) -> AsyncIterator[AsyncRedisSaver]:
    prefix = f"replayproof_{hashlib.sha256(folder.encode()).hexdigest()[:16]}"
    async with contextlib.aclosing(AsyncRedisSaver(url=os.environ["REDIS_URL"], prefix=prefix)) as opened:
        yield opened


async def server(opened: AsyncRedisSaver) -> str:
    return f"Redis {(await opened.client.info('server'))['redis_version']}"


saver.server = server
