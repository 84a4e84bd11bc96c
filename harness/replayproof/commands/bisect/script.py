"""A plain script as a scenario: its exit code and stdout are the observation."""

from pathlib import Path

from replayproof.errors import InputError
from replayproof.story import Lab, Scenario


def script_scenario(script: Path, complaints: list[str]) -> Scenario:
    """The last line of stderr of each run that fails is added to `complaints`, and to no receipt."""
    if not script.is_file():
        raise InputError(f"--script {script}: there is no such file.")
    file = script.resolve()

    def story(lab: Lab) -> None:
        result = lab.script(file.name)
        lab.check("exit code", result.exit_code, 0)
        # Nothing says what the script should print; the check records it, for comparing.
        lab.check("stdout", result.stdout, result.stdout)
        if result.exit_code:
            complaints.append(result.stderr.strip().rpartition("\n")[2] or f"exit code {result.exit_code}")

    description = "A plain script. Its stdout is recorded and compared between releases, not judged."
    return Scenario(file.name, story, description, file.parent, "script", files=(file.name,))
