"""The Jinja environment of the pages and of the HTML export."""

from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from watchfloor.model.clock import instant
from watchfloor.model.evidence import EVIDENCE_KINDS, FLAGGED
from watchfloor.model.values import clip, one_line, plural
from watchfloor.render import charts, figures
from watchfloor.rules.verdicts.debt import DEBT_KINDS

STATIC = Path(__file__).with_name("static")


def _markdown(text: str) -> Markup:
    from watchfloor.render.markdown import to_html

    return to_html(text)


def _finalize(value: object) -> object:
    return "" if value is None else figures.plain(value) if type(value) is str else value


@cache
def environment() -> Environment:
    jinja = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_finalize,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    jinja.filters |= {name: getattr(figures, name) for name in ("tokens", "dollars", "duration", "activity")}
    jinja.filters |= {"markdown": _markdown, "clip": clip, "line": one_line, "plural": plural, "instant": instant}
    jinja.globals |= {"DEBT_KINDS": DEBT_KINDS, "EVIDENCE_KINDS": EVIDENCE_KINDS, "FLAGGED": FLAGGED, "charts": charts}
    return jinja
