import contextlib
import shutil
import sqlite3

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
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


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


def test_a_change_that_misses_the_copy_is_refused(opened, project):
    with opened(f"{project}/app.py:graph") as run:
        assert "refused a change to the project" in run(f"os.remove('{project}/replayproof.toml')")
        assert run.app.describe(run.process).files == [str(project / "app.py")]


def test_the_users_files_are_told_from_all_others(opened, project):
    name = "sys.modules['replayproof.worker.apps.confinement'].project_file"
    files = (
        f"[__file__, '{project}/a/b.py', '{project}/.venv/lib/site-packages/c.py', os.__file__, '<string>']"
    )
    with opened(f"{project}/app.py:graph") as run:
        assert run(f"list(map({name}, {files}))") == ["app.py", "a/b.py", None, None, None]
