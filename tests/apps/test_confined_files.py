"""No file outside a case changes, and the app cannot tell."""

import contextlib
import json
import os
import random
import re
import shutil
import sqlite3
import subprocess
import sys

import pytest

from support import write

WRITES = [
    "open('log.csv', 'a').write('x')",
    "(HERE / 'data' / '7.txt').resolve().write_text('new')",
    "open(ROOT + '/data/8.txt', 'a').write('x')",
    "open('alias/9.txt', 'a').write('x')",
    "open('large.bin', 'r+b').write(b'x')",
    "os.remove('data/1.txt')",
    "os.rename('data/2.txt', 'data/two.txt')",
    "os.makedirs('data/deep/er')",
    "os.rename('more', 'moved')",
    "open('moved/in/1.txt', 'a').write('x')",
    "shutil.rmtree('moved')",
    "sqlite3.connect('data/shop.db', isolation_level=None).execute('insert into t values (1)').rowcount",
    "subprocess.run('echo x >> other/3.txt', shell=True, check=True).returncode",
]


def crowd(project):
    """More than is copied ahead."""
    write(project, {f"{folder}/{n}.txt": "old" for n in range(70) for folder in ("data", "more/in", "other")})
    write(project, {"log.csv": "a", ".venv/pyvenv.cfg": "", "../shared.txt": "beside"})
    (project / "large.bin").write_bytes(bytes(3 * 2**20))
    (project / "alias").symlink_to("data")
    with contextlib.closing(sqlite3.connect(project / "data/shop.db")) as database:
        database.execute("create table t (n)")


def contents(folder):
    states = {path: path.lstat() for path in folder.rglob("*")}
    return {
        path: (path.is_file() and path.read_bytes(), state.st_mode, state.st_mtime_ns, state.st_ctime_ns)
        for path, state in states.items()
    }


def test_sqlite_can_sort_more_than_its_cache_holds(opened, project):
    rows = "select zeroblob(3000000) union all select zeroblob(3000001) order by 1"
    with opened(f"{project}/app.py:graph") as run:
        assert (
            run(
                f"len(sqlite3.connect('a.db').execute('select * from ({rows}) order by random()').fetchall())"
            )
            == 2
        )


def test_writes_stay_in_the_case_and_can_be_saved_with_its_folder(opened, project, tmp_path):
    crowd(project)
    before = contents(project)
    seen = (
        "[open(f).read() for f in ('log.csv', 'data/7.txt', 'data/8.txt', 'data/9.txt', 'other/3.txt')]"
        " + [os.path.exists(f) for f in ('data/1.txt', 'more')]"
    )
    with opened(f"{project}/app.py:graph") as run:
        for code in WRITES:
            assert not isinstance(result := run(code.replace("ROOT", repr(str(project)))), str), result
        run.process.close()
        shutil.copytree(run.lab.dir, tmp_path / "saved", symlinks=True)
        shutil.rmtree(run.lab.dir)
        shutil.copytree(tmp_path / "saved", run.lab.dir, symlinks=True)
        run.restart()
        assert run(seen) == ["ax", "new", "oldx", "oldx", "oldx\n", False, False]
        run.lab.reset()
        run.restart()
        assert run(seen) == ["a", "old", "old", "old", "old", True, True]
    assert contents(project) == before


def test_what_is_only_read_is_found_and_not_copied(opened, project, tmp_path):
    crowd(project)
    with opened(f"{project}/app.py:graph") as run:
        assert run("len(open('large.bin', 'rb').read())") == 3 * 2**20
        assert run("len(list(HERE.rglob('*.txt')))") == 210
        assert run("(HERE.parent / 'shared.txt').read_text()") == "beside"
        assert run(f"open('{tmp_path}/outside.log', 'a').write('x')") == 1
        copied = [path for path in run.lab.dir.rglob("*") if path.is_file() and not path.is_symlink()]
        assert not [path for path in copied if path.suffix in (".txt", ".bin", ".cfg")]


FILE_WORK = """
    import glob, json, os, shutil, sys
    from pathlib import Path

    def append(path):
        with open(path, "a") as file:
            return file.write("more")

    def tree(path):
        return sorted((folder.removeprefix(path), sorted(inner), sorted(names))
                      for folder, inner, names in os.walk(path))

    ACTS = {
        "read": lambda a, b: Path(a).read_text(),
        "write": lambda a, b: Path(a).write_text(os.path.basename(b)),
        "append": lambda a, b: append(a),
        "create": lambda a, b: open(a, "x").close(),
        "truncate": lambda a, b: os.truncate(a, 1),
        "chmod": lambda a, b: os.chmod(a, 0o750),
        "mode": lambda a, b: os.stat(a).st_mode & 0o170777,
        "exists": lambda a, b: [os.path.lexists(a), os.path.isfile(a), os.path.islink(a)],
        "remove": lambda a, b: os.remove(a),
        "mkdir": lambda a, b: os.mkdir(a),
        "makedirs": lambda a, b: os.makedirs(a, exist_ok=True),
        "rmdir": lambda a, b: os.rmdir(a),
        "rmtree": lambda a, b: shutil.rmtree(a),
        "rename": lambda a, b: os.rename(a, b),
        "copy": lambda a, b: bool(shutil.copy2(a, b)),
        "symlink": lambda a, b: os.symlink(os.path.basename(b), a),
        "list": lambda a, b: sorted(os.listdir(a)),
        "glob": lambda a, b: sorted(map(os.path.basename, glob.glob(a + "/*"))),
        "tree": lambda a, b: tree(a),
    }

    def work(top, steps):
        seen = []
        for act, first, second in [*steps, ("tree", "", "")]:
            try:
                seen.append(ACTS[act](f"{top}/{first}", f"{top}/{second}"))
            except OSError:
                seen.append("failed")
        return json.dumps(seen)

    if __name__ == "__main__":
        print(work(sys.argv[1], json.loads(sys.argv[2])))
"""
ACTS = re.findall(r'"(\w+)": lambda', FILE_WORK)
PLACES = ["a", "b", "new", "link", "d", "d/a", "d/new", "d/e", "d/e/a", "empty", "empty/a", "via", "via/a"]


def sample_tree(top):
    write(top, {"a": "one", "b": "two", "d/a": "three", "d/e/a": "four"})
    (top / "empty").mkdir()
    (top / "link").symlink_to("a")
    (top / "via").symlink_to("d")
    return top


@pytest.mark.parametrize("where", ["elsewhere", "repository/shop/data"])
def test_random_file_work_goes_as_on_real_files_and_leaves_them(opened, project, tmp_path, where):
    write(project, {"file_work.py": FILE_WORK})
    seeds = range(int(os.environ.get("FILE_WORK_SEEDS", "12")))
    tops = [sample_tree(tmp_path / where / str(seed)) for seed in seeds]
    before = contents(tmp_path)
    wanted = []
    with opened(f"{project}/app.py:graph") as run:
        for seed, top in zip(seeds, tops, strict=True):
            dice = random.Random(seed)
            steps = [[dice.choice(ACTS), *dice.choices(PLACES, k=2)] for _ in range(40)]
            wanted.append((steps, run(f"__import__('file_work').work('{top}', {steps})")))
    assert contents(tmp_path) == before
    for top, (steps, confined) in zip(tops, wanted, strict=True):
        command = [sys.executable, "-S", project / "file_work.py", top, json.dumps(steps)]
        real = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
        for done, (ours, theirs) in enumerate(zip(json.loads(confined), real, strict=True), 1):
            assert ours == theirs, steps[:done]


@pytest.mark.parametrize("journal", ["delete", "wal"])
def test_a_database_elsewhere_is_changed_for_the_cases_processes_alone(opened, project, tmp_path, journal):
    (tmp_path / "bank").mkdir()
    path = tmp_path / "bank/accounts.db"
    with contextlib.closing(sqlite3.connect(path, isolation_level=None)) as live:
        live.executescript(f"pragma journal_mode={journal}; create table t (n); insert into t values (100)")
        before = contents(path.parent)
        with opened(f"{project}/app.py:graph") as run:
            debit = "isolation_level=None).execute('update t set n = n - 1').rowcount"
            assert run(f"sqlite3.connect('{path}', {debit}") == 1
            run.process.kill()
            run.restart()
            assert run(f"sqlite3.connect('file:{path}?mode=rw', uri=True, {debit}") == 1
            balance = (
                f"sqlite3.connect('file:{path}?mode=ro', uri=True).execute('select n from t').fetchone()[0]"
            )
            assert run(balance) == 98
            run.lab.reset()
            run.restart()
            assert run(balance) == 100
        assert contents(path.parent) == before


LIBC = "__import__('ctypes').CDLL(None)"
PAST_PYTHON = [
    *(
        f"os.system('{line}') != 0"
        for line in ("echo x >> FILE", "rm FILE", "mv FILE here", "touch FILE.new")
    ),
    *(
        f"os.system('{line}') != 0"
        for line in ("chmod 600 FILE", "touch FILE", "ln FILE here && echo x >> here")
    ),
    f"{LIBC}.open(b'FILE', os.O_RDONLY | os.O_TRUNC) < 0",
    f"{LIBC}.truncate(b'FILE', 0) < 0",
    f"{LIBC}.mkdir(b'FILE.d', 0o700) < 0",
    f"{LIBC}.fchmod({LIBC}.open(b'FILE', os.O_RDONLY), 0o600) < 0",
]


@pytest.mark.parametrize("file", ["elsewhere/ledger.txt", "repository/shop/ledger.txt"])
def test_programs_and_c_libraries_are_refused_each_change(opened, project, tmp_path, file):
    write(tmp_path, {file: "real"})
    before = contents(tmp_path)
    with opened(f"{project}/app.py:graph") as run:
        for attempt in PAST_PYTHON:
            assert run(attempt.replace("FILE", str(tmp_path / file))) is True, attempt
        run(f"os.system('ln -s {tmp_path / file} soft && echo x >> soft')")  # In a project it gets a copy.
        assert str(tmp_path / file) in [refusal.target for refusal in run.app.refused(run.process)]
        assert run.app.describe(run.process).files == [str(project / "app.py")]
    assert contents(tmp_path) == before


def test_the_users_files_are_told_from_all_others(opened, project):
    name = "sys.modules['replayproof.worker.apps.confinement'].project_file"
    files = (
        f"[__file__, '{project}/a/b.py', '{project}/.venv/lib/site-packages/c.py', os.__file__, '<string>']"
    )
    with opened(f"{project}/app.py:graph") as run:
        assert run(f"list(map({name}, {files}))") == ["app.py", "a/b.py", None, None, None]
