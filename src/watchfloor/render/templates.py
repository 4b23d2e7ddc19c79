"""The Jinja environment of the pages and of the HTML export.

`templates/pages/` holds whole pages, which extend `base.html`. `templates/components/` holds the macros that they
share, and the three parts that are also sent alone: `card.html`, `rows.html` and `event.html`. `templates/regions/`
holds the parts that the stream keeps current: see `web/regions.py`.

White space in a template follows three rules:

- Indentation is never sent.
- A line that holds only a statement or a comment sends nothing. Any other line ends in a newline, which between
  words or inline elements shows as a space.
- Where no space may show, a minus takes the newline away: `{{- value -}}`, `{%- endif %}`.
"""

import re
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from jinja2.ext import Extension
from markupsafe import Markup

from watchfloor.model.dates import is_day
from watchfloor.model.evidence import EVIDENCE_KINDS
from watchfloor.model.values import clip, one_line, plural
from watchfloor.render import figures, limits
from watchfloor.render.views import (
    about,
    cards,
    changes,
    cost,
    digest,
    frame,
    headlines,
    hits,
    links,
    lists,
    needs,
    rows,
    strip,
    usage,
)
from watchfloor.rules.notes.kinds import NOTE_KINDS
from watchfloor.rules.session.titles import own_words
from watchfloor.rules.verdicts.debt import DEBT_KINDS

STATIC = Path(__file__).with_name("static")
_TEMPLATES = Path(__file__).with_name("templates")
_INDENTATION = re.compile(r"^ +", re.MULTILINE)


def _markdown(text: str) -> Markup:
    # The Markdown parser is slow to import, and only a session's page needs it.
    from watchfloor.render.markdown import to_html

    return to_html(text)


_FILTERS = {
    "activity": figures.activity,
    "clip": clip,
    "cost_note": figures.cost_note,
    "cost_text": figures.cost_text,
    "dollars": figures.dollars,
    "duration": figures.duration,
    "in_words": figures.in_words,
    "missing_tokens_note": figures.missing_tokens_note,
    "markdown": _markdown,
    "marked": hits.marked,
    "one_line": one_line,
    "own_words": own_words,
    "plural": plural,
    "thousands": figures.thousands,
    "tokens": figures.tokens,
    "utc_clock": figures.utc_clock,
    "utc_minute": figures.utc_minute,
    "work_time": figures.work_time,
}

_FUNCTIONS = (
    is_day,
    figures.dotted,
    figures.with_outcome,
    about.other_reasons,
    about.owed_positions,
    about.time_in_all,
    cards.basis_kind,
    cards.context_use,
    cards.explanations,
    cards.parent_key,
    cards.task_is_news,
    changes.file_anchor,
    changes.file_digest,
    changes.has_produced,
    changes.is_about,
    changes.main_files,
    changes.short_diffs,
    changes.shown_patch,
    changes.weakened_tests,
    cost.cost_view,
    digest.about_cost,
    digest.branch_count,
    digest.effort,
    digest.joint_total,
    digest.neighbours,
    digest.owed_in_words,
    digest.period_in_words,
    digest.pull_request_label,
    digest.tellings,
    digest.web_address,
    digest.yields,
    frame.demo_command,
    frame.standing,
    headlines.best_points,
    headlines.summaries,
    limits.percent,
    limits.window_length,
    links.session_url,
    lists.by_command,
    lists.debt_key,
    lists.kind_labels,
    lists.option_labels,
    lists.short_id,
    lists.snippet_parts,
    needs.entries_of,
    needs.needs_view,
    rows.accounts,
    rows.adds_little,
    rows.deciding_words,
    rows.diff_lines,
    rows.digest,
    rows.readable_input,
    rows.result_labels,
    rows.running_turn_start,
    rows.short_detail,
    rows.short_name,
    strip.segments,
    usage.usage_view,
)


class _WithoutIndentation(Extension):
    """Drops a template's indentation when it is compiled, so that deep nesting adds nothing to a long page.

    Values are put in later, and keep theirs.
    """

    def preprocess(self, source: str, name: str | None, filename: str | None = None) -> str:
        return _INDENTATION.sub("", source)


def _printable(value: object) -> object:
    """What `{{ value }}` prints, before it is escaped: nothing for None, and text without its control codes."""
    if value is None:
        return ""
    # Markup is a subclass of str, and must pass untouched or it would be escaped a second time.
    if type(value) is str:
        return figures.plain(value)
    return value


@cache
def environment() -> Environment:
    """The one environment. It escapes every value, and a name that a template was not given is an error."""
    jinja = Environment(
        loader=FileSystemLoader(_TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_printable,
        trim_blocks=True,
        lstrip_blocks=True,
        extensions=[_WithoutIndentation],
        auto_reload=False,
    )
    jinja.filters.update(_FILTERS)
    jinja.globals.update({function.__name__: function for function in _FUNCTIONS})
    jinja.globals.update(DEBT_KINDS=DEBT_KINDS, EVIDENCE_KINDS=EVIDENCE_KINDS, NOTE_KINDS=NOTE_KINDS)
    jinja.globals.update(NEARLY_USED_UP=limits.NEARLY_USED_UP, NO_RESULTS_NOTE=figures.NO_RESULTS_NOTE)
    return jinja
