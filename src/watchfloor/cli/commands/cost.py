"""The command about one session's cost."""

from typing import TYPE_CHECKING

import click

from watchfloor import reads
from watchfloor.cli.columns import Cells, Column, print_table
from watchfloor.cli.options import as_json, options_of
from watchfloor.cli.output import local_time, print_json, say, warn_of
from watchfloor.cli.places import with_console
from watchfloor.cli.progress import update_index
from watchfloor.cli.usage_tables import FIGURE_COLUMNS, explain_marks, figure_cells
from watchfloor.model.costs import SessionCost
from watchfloor.model.values import one_line, plural
from watchfloor.render.figures import cost_text, tokens

if TYPE_CHECKING:
    from watchfloor.console import Console

_TEXT_CHARACTERS = 60


@click.command()
@click.argument("id")
@options_of(reads.COST, without=["session"])
@as_json
@with_console
def cost(console: "Console", id: str, source: str | None, as_json: bool) -> None:
    """What one session cost, by model, turn and subagent. The start of its id is enough."""
    update_index(console)
    found = console.cost(console.resolve(id, source), source)
    if as_json:
        print_json(found)
        return
    warn_of(found.warnings)
    if not found.models:
        say("No usage was reported.")
        return
    _print_summary(found)
    _print_part([Column("Model")], [[row.key, *figure_cells(row)] for row in found.models])
    turns: list[Cells] = [
        [turn.number, local_time(turn.started_at), one_line(turn.prompt, _TEXT_CHARACTERS), *figure_cells(turn.spent)]
        for turn in found.turns
    ]
    _print_part([Column("Turn", right=True), Column("Started"), Column("Asked", wide=True)], turns)
    if not found.turn_costs_known:
        say("The cost of each turn is unknown, because the agent recorded only a total.")
    subagents: list[Cells] = [
        [each.id, one_line(each.title, _TEXT_CHARACTERS), *figure_cells(each.spent)] for each in found.subagents
    ]
    _print_part([Column("Subagent"), Column("Task", wide=True)], subagents)
    explain_marks(found.total, found.unpriced_models)


def _print_summary(found: SessionCost) -> None:
    facts = [f"Cost: {cost_text(found.total)}"]
    if found.subagents:
        facts[0] += f", with {plural(len(found.subagents), 'subagent')}"
    if found.cache_share is not None:
        facts.append(f"{found.cache_share:.0%} of the input was read from cache")
    say(". ".join(facts) + ".")
    if found.context:
        largest = tokens(max(point.tokens for point in found.context))
        compactions = plural(len(found.compactions), "compaction")
        say(f"Context: up to {largest} tokens, over {plural(found.requests, 'request')} and {compactions}.")


def _print_part(columns: list[Column], cells: list[Cells]) -> None:
    if cells:
        say()
        print_table([*columns, *FIGURE_COLUMNS], cells)
