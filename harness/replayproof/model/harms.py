"""What a hazard costs, by which reports group and rank hazards."""

from typing import Literal, get_args

from msgspec import Struct

HarmKind = Literal["unapproved", "repeated", "lost", "exposed", "corrupted", "stuck", "minor"]
HARM_KINDS: tuple[HarmKind, ...] = get_args(HarmKind)


class Harm(Struct, frozen=True, omit_defaults=True):
    """What one root cause does to an app. Hazards that share it are reported as one."""

    kind: HarmKind
    """An action is `unapproved`, `repeated` or `lost`; data is `exposed`, or `corrupted` without an error;
    a thread is `stuck` or raises; or the surprise is `minor`."""
    title: str
    """What a user suffers, in one line: "An effect before interrupt() fires twice"."""
    remedy: str = ""
    """For all its hazards at once. Without it, each one's own is shown."""

    def __post_init__(self) -> None:
        if self.kind not in HARM_KINDS:
            raise ValueError(f"{self.kind!r} is no kind of harm. Choose from: {', '.join(HARM_KINDS)}.")
        if not isinstance(self.title, str) or not self.title.strip():
            raise ValueError('A harm needs a title, as in Harm("repeated", "A refund is paid twice").')
