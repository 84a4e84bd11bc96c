"""An app reaches only what its case was handed. Every address here is a listener of the test's own."""

import contextlib
import os
import select
import socket

import pytest

from replayproof.confinement.grants import KernelSupport
from replayproof.stores import parse_stores
from support import write
from support.postgres import require_postgres

DIALLING = """
    import asyncio, ctypes, os, socket, struct, subprocess, sys, threading

    def by_python(family, kind, address):
        with socket.socket(family, kind) as client:
            client.connect(address) if kind == socket.SOCK_STREAM else client.sendto(b"x", address)

    def by_sendmsg(family, kind, address):
        with socket.socket(family, kind) as client:
            if kind == socket.SOCK_STREAM:
                return client.connect(address)
            client.sendmsg([b"x"], [], 0, address)

    def by_c(family, kind, address):
        if family == socket.AF_UNIX:
            raw = struct.pack("H", family) + address.encode()
        else:
            raw = struct.pack("H", family) + struct.pack("!H", address[1]) + socket.inet_aton(address[0])
            raw += bytes(8)
        libc = ctypes.CDLL(None)
        with socket.socket(family, kind) as client:
            if libc.connect(client.fileno(), raw, len(raw)) < 0:
                raise OSError
            client.send(b"x")

    def by_a_program(family, kind, address):
        program = f"import dialling; dialling.by_sendmsg({int(family)}, {int(kind)}, {address!r})"
        if subprocess.run([sys.executable, "-S", "-c", program], start_new_session=True).returncode:
            raise OSError

    def by_a_fork(family, kind, address):
        if (child := os.fork()) == 0:
            os._exit(not reaches("by_c", family, kind, address))
        if os.waitpid(child, 0)[1]:
            raise OSError

    def reaches(way, *where):
        try:
            globals()[way](*where)
        except OSError:
            return False
        return True
"""
WAYS = ["by_python", "by_c", "by_a_program", "by_a_fork"]
KINDS = {
    "tcp": (socket.AF_INET, socket.SOCK_STREAM),
    "udp": (socket.AF_INET, socket.SOCK_DGRAM),
    "unix": (socket.AF_UNIX, socket.SOCK_STREAM),
    "unix datagram": (socket.AF_UNIX, socket.SOCK_DGRAM),
    "abstract": (socket.AF_UNIX, socket.SOCK_STREAM),
}


@pytest.fixture
def listen(tmp_path_factory):
    def listening(kind="tcp", at=("127.0.0.1", 0)):
        listener = stack.enter_context(socket.socket(*KINDS[kind]))
        path = str(tmp_path_factory.mktemp("s") / "s")
        listener.bind(
            at if listener.family == socket.AF_INET else "\0" + path if kind == "abstract" else path
        )
        if listener.type == socket.SOCK_STREAM:
            listener.listen()
        return listener

    with contextlib.ExitStack() as stack:
        yield listening


def address_of(listener):
    address = listener.getsockname()
    return os.fsdecode(address) if isinstance(address, bytes) else address


def spelled(listener):
    address = address_of(listener)
    return address.replace("\0", "@") if isinstance(address, str) else "{}:{}".format(*address)


def reaches(way, listener):
    where = f"{listener.family:d}, {listener.type:d}, {address_of(listener)!r}"
    return f"__import__('dialling').reaches('{way}', {where})"


def was_reached(listener):
    return bool(select.select([listener], [], [], 0)[0])


@pytest.fixture
def graph(project):
    return f"{write(project, {'dialling.py': DIALLING})}/app.py:graph"


@pytest.mark.parametrize("kind", KINDS)
def test_every_way_reaches_what_is_allowed_and_nothing_else(opened, graph, listen, kind):
    allowed, others = listen(kind), [listen(kind) for _ in WAYS]
    with opened(graph, allow=[spelled(allowed)]) as run:
        assert [run(reaches(way, allowed)) for way in WAYS] == [True] * len(WAYS)
        assert not any(run(reaches(way, other)) for way, other in zip(WAYS, others, strict=True))
        assert [refusal.target for refusal in run.app.refused(run.process)] == list(map(spelled, others))
    assert was_reached(allowed) and not any(map(was_reached, others))


def test_an_allowed_port_is_not_open_on_another_host(opened, graph, listen):
    allowed = listen()
    port = allowed.getsockname()[1]
    other = listen(at=("127.0.0.2", port))
    with opened(graph, allow=[f"localhost:{port}"]) as run:
        assert [run(reaches("by_c", listener)) for listener in (allowed, other)] == [True, False]
    assert not was_reached(other)


def test_python_is_held_even_where_the_kernel_holds_nothing(opened, graph, listen):
    allowed, other = listen(), listen()
    with opened(graph, fields={"kernel": KernelSupport()}, allow=[spelled(allowed)]) as run:
        assert [run(reaches("by_python", listener)) for listener in (allowed, other)] == [True, False]


def test_the_import_and_its_threads_are_held(opened, project, graph, listen):
    at_import, later = listen(), listen()
    with (project / "app.py").open("a") as app:
        app.write(
            "import queue, threading\n"
            f"early, jobs, results = {reaches('by_c', at_import)}, queue.Queue(), queue.Queue()\n"
            "threading.Thread(target=lambda: results.put(eval(jobs.get())), daemon=True).start()\n"
        )
    with opened(graph) as run:
        assert run(f"[early, jobs.put({reaches('by_c', later)!r}) or results.get()]") == [False, False]
    assert not was_reached(at_import) and not was_reached(later)


def test_an_app_reaches_its_own_listeners_and_not_those_of_another_case(opened, graph):
    serves = "globals().setdefault('own', socket.create_server(('127.0.0.1', 0))).getsockname()[1]"
    with opened(graph) as run, opened(graph) as another:
        port = run(serves)
        dials = [f"__import__('dialling').reaches('{way}', 2, 1, ('127.0.0.1', {port}))" for way in WAYS]
        assert all(run(dial) is True for dial in dials)
        assert run("[socket.create_server('s', family=1), socket.socket(1).connect('s')][1]") is None
        assert run.app.refused(run.process) == []
        assert all(another(dial) is False for dial in dials)


@pytest.mark.slow
def test_psycopg_reaches_the_store_and_the_throwaway_database_alone(with_packages, graph, listen):
    require_postgres()
    opened = with_packages(parse_stores(["postgres"])[0].packages)
    connect = "__import__('psycopg').connect({}, autocommit=True, connect_timeout=2)"
    own, other = connect.format("os.environ['DB']"), listen()
    with opened(graph, "postgres", variables={"DB": "{postgres}"}) as run:
        assert "refused" in run(connect.format(repr(f"postgresql://{spelled(other)}")))
        assert run(f"{own}.execute('create table t as select 1').rowcount") == 1
        assert "InsufficientPrivilege" in run(f"{own}.execute(\"copy t to program 'true'\").rowcount")
        run.process.kill()
        run.restart()
        assert run(f"{own}.execute('select * from t').rowcount") == 1
        run.lab.reset()
        run.restart()
        assert "UndefinedTable" in run(f"{own}.execute('select * from t').rowcount")
    assert not was_reached(other)
