"""The audit's values: a capture of the cards, what a fresh read holds against it, and the report."""

from typing import Annotated, Literal

from msgspec import UNSET, Meta, Struct, UnsetType

from watchfloor.model.cards import MAX_NAME_LENGTH, MAX_TASK_LENGTH

Cause = Literal["behind", "wrong", "unknown"]
"""Of a mismatch: the card was right when it was drawn, it was not, or the earlier value cannot be replayed."""

MAX_CAPTURE_CARDS = 2000
MAX_CAPTURE_BYTES = 4 << 20
MAX_REPORT_BYTES = 32 << 20

NOT_COMPARED = {
    "name": ("display_name",),
    "agent and model": ("agent", "model"),
    "project and branch": ("project", "branch"),
    "folder and tmux pane": ("cwd", "tmux"),
    "parent": ("parent",),
    "what it is doing or asking": ("doing", "blocked_reason"),
    "whether it retries or waits on its own task": ("retrying", "background"),
    "ages": ("updated_at", "doing_since", "attention_since", "clock_shift"),
    "context": ("context_used", "context_limit"),
    "last check": ("last_check", "last_outcome"),
    "debt": ("debt",),
    "flagged claim": ("flag",),
    "cost": ("cost", "cost_recorded", "cost_lower_bound", "cost_in_parent"),
    "changed and shared files": ("files_changed", "lines_added", "lines_removed", "shared_files"),
    "warnings": ("warning", "catching_up"),
    "how each value is known": ("basis",),
    "colours and order": ("tone", "urgency"),
    "plan limits": (),
    "presence and activity after 5 silent minutes with no process to check": (),
    "other machines' cards": (),
}
"""What a report says that it leaves out, with the fields of a card that each phrase stands for."""


class CapturedCard(Struct, kw_only=True, omit_defaults=True):
    """A card as someone saw it. Its values may be any text, since a wrong one is a finding and not bad input."""

    instance_id: Annotated[str, Meta(max_length=MAX_NAME_LENGTH)]
    display_name: Annotated[str, Meta(max_length=MAX_NAME_LENGTH)]
    machine: Annotated[str, Meta(max_length=MAX_NAME_LENGTH)] | None = None
    task: Annotated[str, Meta(max_length=MAX_TASK_LENGTH)] | None
    presence: str
    activity: str
    lifecycle: str
    ledger_state: str | None
    updated_at: str
    source: str | None = None
    cursor: str | None = None
    need: str | UnsetType | None = UNSET
    """Left out where the screen does not tell it, and then not compared. The same holds for `attention`."""
    attention: str | UnsetType | None = UNSET
    """The reason of its entry in Needs you, or None if it has none."""


class StrayEntry(Struct):
    """An entry of Needs you whose agent has no card on the same screen."""

    instance_id: Annotated[str, Meta(max_length=MAX_NAME_LENGTH)]
    display_name: Annotated[str, Meta(max_length=MAX_NAME_LENGTH)]


class Capture(Struct, omit_defaults=True):
    """The cards that were on a screen, as they are sent to the audit."""

    captured_at: str
    scene_generated_at: str
    cards: list[CapturedCard]
    stray_entries: list[StrayEntry] | UnsetType = UNSET
    """Left out by a screen that has no Needs you, such as Harnery's."""

    def includes_needs_you(self) -> bool:
        return self.stray_entries is not UNSET or any(card.attention is not UNSET for card in self.cards)


class AuthorityRow(Struct, kw_only=True):
    """One agent as the audit's fresh read finds it."""

    instance_id: str
    aliases: tuple[str, ...] = ()
    name: str
    fresh: bool = False
    """It is online, and should have a card."""
    activity: str = "unknown"
    task: str | None = None
    lifecycle: str | None = None
    """None unless it was declared."""
    ledger_state: str | None = None
    """`terminal` for any agent that has ended, with or without a ledger."""
    need: str | UnsetType | None = UNSET
    attention: str | UnsetType | None = UNSET
    """None too if the wait has been marked as seen."""


class ReadState(Struct, omit_defaults=True):
    """Whether the audit could read a source, and why not."""

    ok: bool
    reason: str | None = None


class Finding(Struct, omit_defaults=True):
    """A value of a card that the fresh read refutes, or a card that it cannot check."""

    instance_id: str
    display_name: str
    field: str
    card: str | None
    """What the card showed."""
    known: str | None
    """What the fresh read found."""
    explanation: str
    severity: Literal["mismatch", "unverified"]
    cause: Cause | None = None


class Tally(Struct, frozen=True):
    """How many cards were checked, and how many findings there are of each severity."""

    checked: int
    mismatches: int
    unverified: int


class RemoteResult(Struct):
    """Cards of another machine, which only that machine can check, and its own last result if it sent one."""

    machine: str
    cards: int
    checked_at: str | None = None
    summary: Tally | None = None


class Report(Struct, kw_only=True):
    """The result of an audit. It holds its capture, so that a saved report can be audited again."""

    format: int = 1
    capture: Capture
    checked_at: str
    authority_read_state: ReadState
    """Not ok if any source could not be read. `sources` has the same for each kind."""
    findings: list[Finding]
    summary: Tally
    sources: dict[str, ReadState] = {}
    remote: list[RemoteResult] = []
    not_compared: tuple[str, ...] = tuple(NOT_COMPARED)
    method: str = (
        "Records were read afresh from their first byte, without the index. That read shares watchfloor's parsers,"
        " so the audit checks the index, delivery and rendering, and not the parsers."
    )
