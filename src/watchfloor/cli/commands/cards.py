"""The commands about now: the cards, and their audit."""

import sys
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import IO, TYPE_CHECKING, NoReturn

import click

from watchfloor.cli.columns import Cells, Column, print_table, table
from watchfloor.cli.options import as_json
from watchfloor.cli.output import agent_at_machine, print_json, say, warn_of
from watchfloor.cli.places import with_console
from watchfloor.cli.progress import update_index
from watchfloor.cli.scene_line import scene_line
from watchfloor.cli.tables import short_ids
from watchfloor.model.audit import MAX_REPORT_BYTES, Report
from watchfloor.model.cards import Card, Scene
from watchfloor.model.clock import MINUTE, instant
from watchfloor.model.values import one_line
from watchfloor.render import figures
from watchfloor.rules.cards.queue import longest_waiting_first

if TYPE_CHECKING:
    from watchfloor.console import Console

_COLUMNS = [
    Column("Name"),
    Column("Agent", minor=True),
    Column("Project", minor=True),
    Column("Presence"),
    Column("Activity"),
    Column("For", right=True),
    Column("Debt", right=True),
    Column("Id", minor=True),
    Column("Doing", wide=True),
]


@click.command()
@click.option("--watch", is_flag=True, help="Keep it current until Ctrl+C.")
@click.option("--line", is_flag=True, help="One line, for a status bar.")
@as_json
@with_console
def cards(console: "Console", watch: bool, line: bool, as_json: bool) -> None:
    """The live agents, those that need you first."""
    print_scene: Callable[[Scene], None] = _print_cards
    if as_json:
        print_scene = print_json
    elif line:
        print_scene = _print_status_line
    if not watch:
        print_scene(console._quick_scene() if print_scene is _print_status_line else console.scene())
        return
    changed = threading.Event()
    console.subscribe(lambda _: changed.set())
    console.start()
    changed.wait(1)  # Do not begin with "No agent is live" while the first look is under way.
    with suppress(KeyboardInterrupt):
        if print_scene is _print_cards and sys.stdout.isatty():
            _redraw_in_place(console, changed)
        else:
            _print_each_change(console, changed, print_scene)


def _print_each_change(console: "Console", changed: threading.Event, print_scene: Callable[[Scene], None]) -> NoReturn:
    while True:
        changed.clear()
        scene = console.scene()
        print_scene(scene)
        sys.stdout.flush()
        while not changed.wait(MINUTE):
            # A limit's figure grows old with no change to the scene, and the line then says so.
            if print_scene is _print_status_line and scene_line(console.scene()) != scene_line(scene):
                break


def _redraw_in_place(console: "Console", changed: threading.Event) -> NoReturn:
    from rich.live import Live
    from rich.text import Text

    # The table is fitted to standard output, so Rich must not put a stand-in in its place.
    with Live(auto_refresh=False, redirect_stdout=False) as screen:
        while True:
            changed.clear()
            drawn = table(_COLUMNS, _card_cells(console.scene()))
            screen.update(Text.from_ansi(drawn, no_wrap=True), refresh=True)
            changed.wait(1)  # The ages move on without a change.


def _print_status_line(scene: Scene) -> None:
    say(scene_line(scene))
    warn_of(scene.warnings)


def _print_cards(scene: Scene) -> None:
    print_table(_COLUMNS, _card_cells(scene), if_empty="" if scene.incomplete else "No agent is live.")
    on_cards = {card.warning for card in scene.cards if card.warning}
    warn_of((*scene.warnings, *sorted(on_cards)))


def _card_cells(scene: Scene) -> list[Cells]:
    now = instant(scene.generated_at) or 0
    in_need = longest_waiting_first(scene.cards)
    others = [card for card in scene.cards if card.urgency is None]
    short = short_ids(card.instance_id for card in scene.cards)
    return [
        (
            "↳ " * depth + one_line(card.display_name, 36),
            agent_at_machine(card.agent, card.machine),
            card.project,
            None if card.presence == "online" else card.presence,
            f"{figures.activity(card)} (seen)" if card.seen else figures.activity(card),
            figures.duration(now - (instant(card.doing_since) or now)),
            card.debt or None,
            short[card.instance_id],
            one_line(card.doing or card.task or "", 100),
        )
        for card, depth in _as_tree([*in_need, *others])
    ]


def _as_tree(cards: list[Card]) -> Iterator[tuple[Card, int]]:
    """Each card with its depth, subagents right after their parent and otherwise in the given order."""
    ids = {card.instance_id for card in cards}
    children: defaultdict[str | None, list[Card]] = defaultdict(list)
    for card in cards:
        parent = card.parent if card.parent in ids else None
        children[parent].append(card)
    while children:
        # The cards without a parent come first. Any that are left after them name each other as parents.
        start = None if None in children else next(iter(children))
        to_visit = [(card, 0) for card in reversed(children.pop(start))]
        while to_visit:
            card, depth = to_visit.pop()
            yield card, depth
            to_visit += [(child, depth + 1) for child in reversed(children.pop(card.instance_id, []))]


@click.command()
@click.option(
    "--capture", type=click.File("rb"), help="A capture or a downloaded report. Default: the cards as they are now."
)
@as_json
@with_console
def audit(console: "Console", capture: IO[bytes] | None, as_json: bool) -> int:
    """Compare cards with a fresh, full read. Exits 1 on a mismatch."""
    if capture is None:
        update_index(console)
        report = console.audit()
    else:
        # One byte past the limit is enough for the audit to refuse it.
        report = console.audit(capture.read(MAX_REPORT_BYTES + 1))
    if as_json:
        print_json(report)
    else:
        _print_report(report)
    return 1 if report.summary.mismatches else 0


def _print_report(report: Report) -> None:
    tally = report.summary
    say(f"{tally.checked} checked, {tally.mismatches} mismatched, {tally.unverified} unverified.")
    columns = [Column(title) for title in ("Card", "Field", "Shown", "Known", "Severity", "Cause")]
    cells = [
        (found.display_name, found.field, found.card, found.known, found.severity, found.cause, found.explanation)
        for found in report.findings
    ]
    print_table([*columns, Column("Why", wide=True)], cells)
    if reason := report.authority_read_state.reason:
        say(f"Not every source could be read: {reason}")
    for remote in report.remote:
        say(f"{remote.machine}: {remote.cards} of the cards, to be checked on that machine.")
    say(f"Not compared: {', '.join(report.not_compared)}.")
