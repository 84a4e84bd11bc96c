"""What the scripts of both searches share: opening the saver, the imports, and the verdict."""

import ast
import json
import sys
import textwrap
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from replayproof.stores import Store

FAULT_MARK = "FAULT:"
HANG_MARK = "Timeout ("
"""How `faulthandler` begins its complaint."""
_LONGEST_PASTED_FACTORY = 60
_IMPORTS = {
    "typing": "Annotated TypedDict",
    "pathlib": "Path",
    "langchain_core.messages": "AIMessage",
    "langchain_core.tools": "tool",
    "langgraph.cache.memory": "InMemoryCache",
    "langgraph.channels.delta": "DeltaChannel",
    "langgraph.checkpoint.base": "empty_checkpoint",
    "langgraph.checkpoint.memory": "InMemorySaver",
    "langgraph.checkpoint.postgres": "PostgresSaver",
    "langgraph.checkpoint.postgres.aio": "AsyncPostgresSaver",
    "langgraph.checkpoint.sqlite": "SqliteSaver",
    "langgraph.checkpoint.sqlite.aio": "AsyncSqliteSaver",
    "langgraph.func": "entrypoint task",
    "langgraph.graph": "END START StateGraph",
    "langgraph.prebuilt": "ToolNode",
    "langgraph.types": "CachePolicy Command RetryPolicy Send interrupt",
}


@dataclass(frozen=True)
class ScriptedSaver:
    """How a script opens the store under test."""

    store: Store
    factory_files: Mapping[str, bytes] = field(default_factory=dict)
    """A factory's file and the modules beside it that it imports, by name."""
    patience: float = 60
    """Seconds after which a script calls it a hang."""

    def opening(self, *, is_async: bool) -> list[str]:
        """A `with` line that binds `saver` in the folder `folder`, and the first lines of its block."""
        kind, prefix = self.store.kind, "Async" * is_async
        if kind == "postgres":
            manager = f'{prefix}PostgresSaver.from_conn_string(os.environ["POSTGRES_URL"])'
        elif kind == "sqlite":
            place = 'f"{folder}/checkpoints.sqlite"' if self.store.file else '":memory:"'
            manager = f"{prefix}SqliteSaver.from_conn_string({place})"
        else:
            manager = "open_saver(folder)" if self.store.factory_file else "InMemorySaver()"
        setup = [f"    {'await ' * is_async}saver.setup()"] * (kind == "postgres")
        return [f"{'async ' * is_async}with {manager} as saver:", *setup]

    @property
    def definition(self) -> str:
        """Of `open_saver`."""
        if not (file := self.store.factory_file):
            return ""
        if pasted := self._pasted:
            return f"{pasted}\n\n\nopen_saver = {self.store.factory_name}"
        return f"from {file.stem} import {self.store.factory_name} as open_saver"

    @property
    def files_beside(self) -> Mapping[str, bytes]:
        own = self.store.factory_file.name if self.store.factory_file else None
        return {name: text for name, text in self.factory_files.items() if not (self._pasted and name == own)}

    @property
    def _pasted(self) -> str:
        """A short factory stands in the script, unless it would then run its own main block."""
        assert self.store.factory_file
        tree = ast.parse(self.factory_files[self.store.factory_file.name])
        kept = tree.body[bool(ast.get_docstring(tree)) :]
        text = ast.unparse(ast.Module([each for each in kept if "__future__" not in ast.dump(each)], []))
        is_fit = text.count("\n") < _LONGEST_PASTED_FACTORY and "__main__" not in text
        return text if is_fit or not self.store.factory_file.stem.isidentifier() else ""


def imports_for(source: str, but: Iterable[str] = ()) -> str:
    """Those that generated source needs."""
    used = {each.id for each in ast.walk(ast.parse(source)) if isinstance(each, ast.Name)} - {*but}
    modules = {"asyncio", "contextlib", "copy", "faulthandler", "operator", "os", "signal", "subprocess"}
    modules |= {"sys", "tempfile", "time", "uuid"}
    standard = [f"import {each}" for each in sorted(modules & used)]
    others: list[str] = []
    for module, names in sorted(_IMPORTS.items()):
        if wanted := [name for name in names.split() if name in used]:
            group = standard if module in sys.stdlib_module_names else others
            group.append(f"from {module} import {', '.join(wanted)}")
    return "\n\n".join("\n".join(group) for group in (standard, others) if group)


def verdict(condition: str, message: str) -> list[str]:
    """The last lines of a script's last function. `message` is an f-string's text."""
    text = "f" * ("{" in message) + json.dumps(f"{FAULT_MARK} {message}", ensure_ascii=False)
    return [f"if {condition}:", f"    print({text})", "    return 1"]


def hang_guard(saver: ScriptedSaver) -> str:
    return f"faulthandler.dump_traceback_later({saver.patience:g}, exit=True)  # Exits 1 if it hangs."


def indented(lines: Iterable[str]) -> list[str]:
    return [textwrap.indent(line, "    ") for line in lines]


def assembled(blocks: Iterable[str], saver: ScriptedSaver | None) -> str:
    body = "\n\n\n".join(filter(None, blocks))
    return "\n\n\n".join(filter(None, [imports_for(body), saver.definition if saver else "", body])) + "\n"
