"""Tokens and cost in the terminal."""

from collections.abc import Sequence

from watchfloor.cli.columns import Cells, Column, print_table
from watchfloor.cli.output import local_time, say
from watchfloor.model.answers import PlanUse, Usage, UsageRow
from watchfloor.model.events import RateLimit
from watchfloor.model.values import one_line
from watchfloor.render.figures import cost_text, missing_tokens_note
from watchfloor.render.limits import window_length

FIGURE_COLUMNS = [
    *(Column(title, right=True, minor=True) for title in ("In", "Cache read", "Cache write")),
    Column("Out", right=True),
    Column("Est. cost", right=True),
]
_TITLE_CHARACTERS = 60


def figure_cells(row: UsageRow) -> Cells:
    """The cells under `FIGURE_COLUMNS`."""
    counts = (*row.input_counts(), row.tokens_out)
    return [*("?" if count is None else f"{count:,}" for count in counts), cost_text(row)]


def print_usage(found: Usage) -> None:
    """Each row is followed by its parts, if it has any."""
    with_titles = found.by == "session"
    columns = [Column(found.by.title())]
    if with_titles:
        columns.append(Column("Title", wide=True))

    def cells_of(key: str, row: UsageRow) -> Cells:
        titles = [one_line(row.title or "", _TITLE_CHARACTERS)] if with_titles else []
        return [key, *titles, *figure_cells(row)]

    cells = []
    for row in found.rows:
        cells.append(cells_of(row.key, row))
        cells += [cells_of(f"· {part.key}", part) for part in row.parts]
    if cells:
        cells.append(cells_of(found.total.key, found.total))
    print_table([*columns, *FIGURE_COLUMNS], cells, if_empty="No usage.")
    explain_marks(found.total, found.unpriced_models)
    if found.sessions_lacking_tokens:
        say(missing_tokens_note(found.sessions_lacking_tokens))
    for plan in found.plans:
        _print_plan(plan)


def explain_marks(total: UsageRow, unpriced_models: Sequence[str]) -> None:
    """Say what the costs above leave out, and where they come from."""
    if total.cost_recorded:
        say("* With the cost that the agent recorded, for a model that has no list price.")
    if total.cost_in_parent:
        say("A subagent's cost is part of the figure that its parent recorded.")
    if unpriced_models:
        say(f"Unpriced, and not in the cost: {', '.join(unpriced_models)}")


def _print_plan(plan: PlanUse) -> None:
    windows = ", ".join(map(_window_text, plan.limits))
    say(f"{plan.agent} plan, as of {local_time(plan.seen_at)}: {windows}")


def _window_text(limit: RateLimit) -> str:
    text = f"{limit.used_percent:g}% of {window_length(limit.window_minutes) or 'a window'}"
    if limit.name:
        text += f" for {limit.name}"
    if limit.resets_at:
        text += f" (resets {local_time(limit.resets_at)})"
    return text
