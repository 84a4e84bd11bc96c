"""Holds secrets in each place that a thread stores, behind LangGraph's `EncryptedSerializer`."""

import hashlib
import hmac
import os
from typing import Any, TypedDict

from langgraph.graph import START, StateGraph
from langgraph.types import interrupt

from replayproof.worker import Session, effect


class State(TypedDict, total=False):
    card: str
    holder: dict[str, str]
    answer: str


def review(state: State) -> State:
    return {"answer": interrupt("SECRET-question")}


def charge(state: State) -> None:
    effect("charge", card=state["card"])


graph = StateGraph(State).add_sequence([review, charge]).add_edge(START, "review")


class CipherForTests:
    """For tests only: it spares the default run a package. Protect real data with a reviewed cipher."""

    def __init__(self, key: bytes) -> None:
        self._key = key

    def encrypt(self, plaintext: bytes) -> tuple[str, bytes]:
        nonce = os.urandom(16)
        body = nonce + self._masked(plaintext, nonce)
        return "test", self._tag(body) + body

    def decrypt(self, ciphername: str, ciphertext: bytes) -> bytes:
        tag, body = ciphertext[:32], ciphertext[32:]
        if not hmac.compare_digest(tag, self._tag(body)):
            raise ValueError("wrong key")
        return self._masked(body[16:], body[:16])

    def _masked(self, data: bytes, nonce: bytes) -> bytes:
        mask = hashlib.shake_256(self._key + nonce).digest(len(data))
        return bytes(left ^ right for left, right in zip(data, mask, strict=True))

    def _tag(self, body: bytes) -> bytes:
        return hmac.digest(self._key, body, "sha256")


def use_key(session: Session, cipher: str, key: bytes) -> None:
    from langgraph.checkpoint.serde.encrypted import EncryptedSerializer

    if cipher == "aes":
        session.saver.serde = EncryptedSerializer.from_pycryptodome_aes(key=key)
    else:
        session.saver.serde = EncryptedSerializer(CipherForTests(key))


def rows_in_postgres(session: Session) -> bytes:
    """Every value in the saver's tables, as someone with a database login reads it."""
    tables = ("checkpoints", "checkpoint_blobs", "checkpoint_writes")
    rows: list[Any] = []
    for table in tables:
        cursor = session.settled(session.saver.conn.execute(f"SELECT * FROM {table}"))
        rows += session.settled(cursor.fetchall())
    return repr(rows).encode()


def copies_writes_into_metadata(session: Session) -> bool:
    return "writes" in session.call(session.saver, "get_tuple", session.config()).metadata
