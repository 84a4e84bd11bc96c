"""What an app is denied while it is led by made-up tool calls or approvals."""

import pytest

from replayproof.apps.masks import masked, secrets_of
from replayproof.apps.project import locate
from replayproof.confinement.grants import KernelSupport
from replayproof.confinement.support import kernel_support
from support import write

KERNEL, NO_KERNEL = kernel_support(), KernelSupport()
STRICT = {"strict": True}


@pytest.fixture
def with_secrets(project):
    files = {
        "langgraph.json": '{"graphs": {"g": "./app.py:graph"}, "env": "settings.txt"}',
        "settings.txt": "BANK_KEY=real-one\nMODEL=gpt-4o\nMINE=real-two\n",
        "deep/er/.env.local": "DB=postgresql://me:real-three@db/shop\n",
        "../.env": "ABOVE=real-four\n",
    }
    return write(project, files) / "langgraph.json"


@pytest.mark.parametrize("support", [KERNEL, NO_KERNEL], ids=["this kernel", "no kernel"])
def test_secrets_are_masked_unless_they_were_given(opened, project, with_secrets, support):
    with opened(with_secrets, fields={**STRICT, "kernel": support}, variables={"MINE": "given"}) as run:
        values = run("[os.environ[name] for name in ('BANK_KEY', 'MODEL', 'MINE')]")
        assert values == ["replayproof", "gpt-4o", "given"]
        for file in ("settings.txt", "deep/er/.env.local", "../.env", project / "settings.txt"):
            text = run(f"open('{file}').read()")
            assert "replayproof" in text and "=" in text and "real" not in text
        assert run("open('new', 'w').write('x') + tempfile.TemporaryFile().write(b'x')") == 2
        assert run("type(__import__('platform').processor()).__name__") == "str"
        assert run.app.refused(run.process) == []
    assert "real-four" in (project.parent / ".env").read_text()


def test_a_program_cannot_read_the_original_of_a_masked_file(opened, project, with_secrets):
    reads = f"os.system('cat {project}/settings.txt') == 0"
    with opened(with_secrets, fields=STRICT) as run:
        assert run(f"[os.system('cat settings.txt') == 0, {reads}]") == [True, False]
    with opened(with_secrets, fields=STRICT, permit=["secrets"]) as run:
        assert run(f"[{reads}, os.environ['BANK_KEY']]") == [True, "real-one"]


@pytest.mark.parametrize(
    ("support", "permit", "is_denied"),
    [(NO_KERNEL, [], True), (NO_KERNEL, ["tools", "subprocesses"], False), (KERNEL, [], False)],
)
def test_only_an_unconfined_app_loses_its_tools_and_subprocesses(opened, project, support, permit, is_denied):
    with opened(f"{project}/app.py:graph", fields={**STRICT, "kernel": support}, permit=permit) as run:
        assert ("tool:*" in run.app.settings.stubs) is is_denied
        assert ("refused a subprocess" in str(run("os.system('true')"))) is is_denied


def test_passwords_and_env_files_are_secret_and_addresses_are_not(project):
    write(project, {".env.local": "STRIPE_KEY=sk_1\nMODEL=gpt-4o\n"})
    url = "postgresql://me:p%40ss@db/shop"
    given = {"DB": url, "PGHOST": "db.internal", "CACHE": "10.0.0.7:6379"}
    assert set(secrets_of(locate(f"{project}/app.py:graph"), given)) == {url, "p%40ss", "p@ss", "sk_1"}


def test_only_plain_settings_escape_the_mask():
    kept = {"MAX_TOKENS": "500", "DEBUG": "true", "AWS_REGION": "eu-west-1", "API_KEY": ""}
    hidden = {"DB_PASSWORD": "1234", "STRIPE": "sk_live_1", "MODEL_KEY": "k", "HOOK": "https://h/abc"}
    assert masked(kept) == kept
    assert set(masked(hidden).values()) == {"replayproof", "https://replayproof.invalid"}
