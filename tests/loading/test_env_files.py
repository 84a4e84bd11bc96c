import pytest

from replayproof.apps.project import read_env_file
from replayproof.errors import InputError


def test_a_broken_entry_is_told_once_by_file_and_line_and_the_others_are_read(tmp_path, caplog):
    file = tmp_path / "prod.env"
    file.write_text("FIRST=1\n\n\nTOKEN='hunter2\nexport LAST=${FIRST}2 # a comment\n")
    assert read_env_file(file) == read_env_file(file) == {"FIRST": "1", "LAST": "12"}
    (message,) = caplog.messages
    assert message.startswith(f"{file}, line 4: ")
    assert "hunter2" not in message


@pytest.mark.parametrize("entry", ["TOKEN=a\0b", "'A=B'=1"])
def test_an_entry_that_no_process_can_be_given_is_refused_by_file_and_line(tmp_path, entry):
    (tmp_path / ".env").write_text(f"FIRST=1\n{entry}\n")
    with pytest.raises(InputError, match=r"\.env, line 2: "):
        read_env_file(tmp_path / ".env")
