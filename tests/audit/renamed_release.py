"""`renamed_release.py NAME...` probes, for each name, a LangGraph whose source calls it something else."""

import importlib.machinery
import importlib.util
import os
import re
import sqlite3
import sys

import langgraph.checkpoint.sqlite
import langgraph.graph  # noqa: F401  What it depends on is then imported only once.


class Renaming(importlib.machinery.SourceFileLoader):
    def get_code(self, fullname):
        source, count = re.subn(pattern, f"x{name}", self.get_source(fullname))
        return compile(source, self.path, "exec") if count else super().get_code(fullname)

    @classmethod
    def find_spec(cls, fullname, path, target=None):
        if not fullname.startswith("langgraph."):
            return None
        if fullname.endswith(f".{name}"):
            raise ModuleNotFoundError(name=fullname)
        spec = importlib.machinery.PathFinder.find_spec(fullname.replace(f".x{name}", f".{name}"), path)
        if spec is None or spec.origin is None:
            return None
        return importlib.util.spec_from_file_location(
            fullname, spec.origin, loader=cls(fullname, spec.origin)
        )


def probe():
    from replayproof.worker.compat import missing, probes, savers

    try:
        probes.probe_all()
        savers.sqlite_reader(sqlite3.connect(":memory:"), None)
    except missing.MissingName as error:
        return error
    return "all there"


for module in [each for each in sys.modules if each.partition(".")[0] == "langgraph"]:
    del sys.modules[module]
sys.meta_path.insert(0, Renaming)
for name in sys.argv[1:]:
    pattern = rf'{name}(?<="{name})' if name.endswith(":") else rf"{name}\b(?<!\w{name})"
    if not (child := os.fork()):
        print(name, probe(), flush=True)
        os._exit(0)
    os.waitpid(child, 0)
