"""Reads a bundle of certificates only once it is needed.

Each HTTP client that an app makes reads one, which takes a third of a process's time, and few of the
hundreds of processes ever speak TLS.
"""

from __future__ import annotations

import functools
import os
import ssl
import threading
from typing import Any

_NEED_THEM = ("wrap_socket", "wrap_bio", "get_ca_certs", "cert_store_stats")


def read_on_first_use() -> None:
    load, lock = ssl.SSLContext.load_verify_locations, threading.Lock()

    def load_later(context: Any, cafile: Any = None, capath: Any = None, cadata: Any = None) -> None:
        if capath or cadata or not (cafile and _is_a_bundle(os.fsdecode(cafile))):
            load(context, cafile, capath, cadata)
        else:
            vars(context).setdefault("_unread_bundles", []).append(cafile)

    def loading_first(method: Any) -> Any:
        @functools.wraps(method)
        def loaded(context: Any, *arguments: Any, **options: Any) -> Any:
            with lock:
                for bundle in vars(context).pop("_unread_bundles", ()):
                    load(context, bundle)
            return method(context, *arguments, **options)

        return loaded

    ssl.SSLContext.load_verify_locations = load_later  # type: ignore[assignment,method-assign]
    for name in _NEED_THEM:
        setattr(ssl.SSLContext, name, loading_first(getattr(ssl.SSLContext, name)))


def _is_a_bundle(file: str) -> bool:
    """The app's own file may be malformed, or gone by the time that it connects."""
    is_shared = file.endswith("/certifi/cacert.pem") or file == os.environ.get("SSL_CERT_FILE")
    return is_shared and os.path.isfile(file)
