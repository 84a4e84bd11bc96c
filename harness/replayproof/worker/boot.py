"""What the pinned interpreter runs: `boot.py server|cold-server FD` or `boot.py worker FD [KEEPER_FD]`."""

import os
import sys
import types

if __name__ == "__main__":
    # The package is mounted by location. With its parent on sys.path, the controller's own
    # packages would leak into the environment under test.
    here = os.path.dirname(os.path.realpath(__file__))
    sys.path[:] = [entry for entry in sys.path if entry != here]
    package = types.ModuleType("replayproof")
    package.__path__ = [os.path.dirname(here)]
    sys.modules["replayproof"] = package

    role, (descriptor, *keeper) = sys.argv[1], map(int, sys.argv[2:])
    del sys.argv[1:]
    # An installer compiles our package only for the controller's Python. A server imports nothing else new.
    sys.dont_write_bytecode = role == "worker"
    from replayproof.worker import activity

    activity.install()
    if role == "worker":
        import socket

        from replayproof.worker.serve import serve

        serve(descriptor, socket.socket(fileno=keeper[0]) if keeper else None)
    else:
        from replayproof.worker.forkserver import serve_forks

        serve_forks(descriptor, is_warm=role == "server")
