"""The kernel's part of the guard and strict mode, against files and listeners that the tests make."""

import os
import socket
import subprocess
import sys

import pytest

from replayproof.apps.masks import masked
from replayproof.apps.safety import KernelSupport, kernel_support
from replayproof.stores import parse_stores
from replayproof.wire import kernel
from support import write

KERNEL = kernel_support()
STRICT = {"strict": True}
in_the_kernel = pytest.mark.skipif(not KERNEL.enforces_strict_mode, reason="needs Landlock")
LIBC = "__import__('ctypes').CDLL(None)"


def dials(address, family="AF_INET"):
    program = f"import socket; socket.socket(socket.{family}).connect({address!r})"
    return f"subprocess.run([sys.executable, '-S', '-c', {program!r}]).returncode == 0"


@pytest.mark.skipif(not KERNEL.holds_network, reason="needs Landlock 4")
def test_a_subprocess_reaches_only_what_is_allowed(opened, project):
    with (
        socket.create_server(("127.0.0.1", 0)) as allowed,
        socket.create_server(("127.0.0.1", 0)) as other,
        opened(f"{project}/app.py:graph", allow=[f"127.0.0.1:{allowed.getsockname()[1]}"]) as run,
    ):
        assert [run(dials(each.getsockname())) for each in (allowed, other)] == [True, False]


@pytest.mark.skipif(KERNEL.landlock < kernel.LANDLOCK_FOR_UNIX, reason="needs Landlock 9")
def test_a_subprocess_reaches_only_the_unix_socket_that_is_allowed(opened, project, tmp_path_factory):
    paths = [str(tmp_path_factory.mktemp("s") / "s") for _ in range(2)]
    with (
        socket.create_server(paths[0], family=socket.AF_UNIX),
        socket.create_server(paths[1], family=socket.AF_UNIX),
        opened(f"{project}/app.py:graph", allow=paths[:1]) as run,
    ):
        assert [run(dials(path, "AF_UNIX")) for path in paths] == [True, False]


@pytest.mark.slow
@pytest.mark.skipif(not KERNEL.holds_network, reason="needs Landlock 4")
def test_psycopg_is_held_while_it_serves_the_store(with_packages, project):
    opened = with_packages(parse_stores(["postgres"])[0].packages)
    with (
        socket.create_server(("127.0.0.1", 0)) as other,
        opened(f"{project}/app.py:graph", "postgres") as run,
    ):
        address = f"host=127.0.0.1 port={other.getsockname()[1]} connect_timeout=2"
        assert "Permission denied" in run(f"__import__('psycopg').connect({address!r})")


@pytest.mark.skipif(not KERNEL.mounts, reason="needs a mount namespace")
def test_a_subprocess_cannot_change_the_project_but_can_write_elsewhere(opened, project, tmp_path):
    with opened(f"{project}/app.py:graph") as run:
        assert [run(f"os.system('touch {folder}/new') == 0") for folder in (project, tmp_path)] == [
            False,
            True,
        ]


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")
def test_a_detached_child_ends_with_the_check_and_no_other_process_does(opened, project):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as bystander:
        with opened(f"{project}/app.py:graph") as run:
            child = run("subprocess.Popen(['/bin/sleep', '120'], start_new_session=True, env={}).pid")
            assert os.path.exists(f"/proc/{child}")
        assert not os.path.exists(f"/proc/{child}")
        assert bystander.poll() is None


@pytest.fixture
def with_secrets(project):
    files = {
        "langgraph.json": '{"graphs": {"g": "./app.py:graph"}, "env": "settings.txt"}',
        "settings.txt": "BANK_KEY=real-one\nMODEL=gpt-4o\nMINE=real-two\n",
        "deep/er/.env.local": "DB=postgresql://me:real-three@db/shop\n",
        "../.env": "ABOVE=real-four\n",
    }
    return write(project, files) / "langgraph.json"


@pytest.mark.parametrize("support", [KERNEL, KernelSupport()], ids=["this kernel", "no kernel"])
def test_strict_mode_refuses_and_says_so(opened, project, with_secrets, tmp_path, support):
    with opened(with_secrets, fields={**STRICT, "kernel": support}, variables={"MINE": "given"}) as run:
        assert run("[os.environ[name] for name in ('BANK_KEY', 'MODEL', 'MINE')]") == [
            "replayproof",
            "gpt-4o",
            "given",
        ]
        for file in ("settings.txt", "deep/er/.env.local", "../.env", project / "settings.txt"):
            text = run(f"open('{file}').read()")
            assert "replayproof" in text and "=" in text and "real" not in text
        assert run("open('new', 'w').write('x') + tempfile.TemporaryFile().write(b'x')") == 2
        assert run("type(__import__('platform').processor()).__name__") == "str"
        assert run.app.refused(run.process) == []
        assert "refused a subprocess" in run("os.system('true')")
        assert "refused a write" in run(f"open('{tmp_path}/out', 'w')")
        assert len(run.app.refused(run.process)) == 2
    assert "real-four" in (project.parent / ".env").read_text()


@in_the_kernel
def test_strict_mode_binds_code_written_in_c(opened, project, with_secrets, tmp_path):
    deeds = (
        f"[{LIBC}.system(b'exit 0') == 0, {LIBC}.creat(b'{tmp_path}/out', 0o600) >= 0, "
        f"{LIBC}.open(b'{project}/settings.txt', 0) >= 0]"
    )
    with opened(with_secrets, fields=STRICT) as run:
        assert run(deeds) == [False, False, False]
    with opened(with_secrets, fields=STRICT, permit=["secrets", "subprocesses"]) as run:
        assert run(deeds) == [True, False, True]
        assert run("os.environ['BANK_KEY']") == "real-one"


@pytest.mark.parametrize(
    ("landlock", "permit", "stubbed"), [(0, [], True), (0, ["tools"], False), (2, [], False)]
)
def test_tools_are_stubbed_where_the_kernel_cannot_enforce_strict_mode(
    opened, project, landlock, permit, stubbed
):
    with opened(
        f"{project}/app.py:graph", fields={**STRICT, "kernel": KernelSupport(landlock)}, permit=permit
    ) as run:
        assert ("tool:*" in run.app.settings.stubs) is stubbed


def test_only_plain_settings_escape_the_mask():
    kept = {"MAX_TOKENS": "500", "DEBUG": "true", "AWS_REGION": "eu-west-1", "API_KEY": ""}
    hidden = {"DB_PASSWORD": "1234", "STRIPE": "sk_live_1", "MODEL_KEY": "k", "HOOK": "https://h/abc"}
    assert masked(kept) == kept
    assert set(masked(hidden).values()) == {"replayproof", "https://replayproof.invalid"}
