"""The conversations that a provider keeps, so that a request may name one in place of sending it again."""

import collections
import threading

import msgspec

from replayproof.apps.models.prompts import PromptMessage

_MOST_BYTES = 32 * 2**20
_BYTES_PER_ENTRY = 256


class KeptResponse(msgspec.Struct, frozen=True):
    messages: list[PromptMessage]
    is_partial: bool = False
    """Its beginning is unknown."""
    is_stored: bool = True


class KeptResponses:
    """Lives in the controller, so it outlasts the app's processes. The least recently used go first."""

    def __init__(self, most_bytes: int = _MOST_BYTES) -> None:
        self._packed: collections.OrderedDict[str, bytes] = collections.OrderedDict()
        self._room = most_bytes
        self._lock = threading.Lock()

    def keep(self, response_id: str, response: KeptResponse) -> None:
        packed = msgspec.msgpack.encode(response)
        with self._lock:
            self._packed[response_id] = packed
            self._room -= len(packed) + _BYTES_PER_ENTRY
            while self._room < 0 and len(self._packed) > 1:
                self._room += len(self._packed.popitem(last=False)[1]) + _BYTES_PER_ENTRY

    def recall(self, response_id: str) -> KeptResponse:
        """An id that we do not know is no fault: the real provider gave it to a stored thread."""
        with self._lock:
            if response_id not in self._packed:
                return KeptResponse([], is_partial=True)
            self._packed.move_to_end(response_id)
            return msgspec.msgpack.decode(self._packed[response_id], type=KeptResponse)
