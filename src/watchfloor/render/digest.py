"""A digest as Markdown, to paste into a stand-up. Secrets are masked, and text from records stays text."""

import re
from collections.abc import Iterator, Sequence
from urllib.parse import quote

from watchfloor.model.digest import BranchDigest, Digest, ProjectDigest, Totals
from watchfloor.model.values import one_line
from watchfloor.render.figures import plain
from watchfloor.render.views import digest as view
from watchfloor.render.views import headlines
from watchfloor.rules.text.secrets import masked

# How much fits a page.
_OTHER_PROJECTS = 6
_NAMED_BRANCHES = 4
_PULL_REQUESTS = 8
_OWED = 5
_LINE_CHARACTERS = 100
_DEBT_CHARACTERS = 140
_NAME_CHARACTERS = 70

_MARKUP = re.compile(
    r"""
      (?P<code> (?<![`\\]) ` [^`<\[\\]+ ` (?!`) )   # A plain `span of code` shows as it was typed, so it may stay.
    | [\\`*\[\]<~] | &(?=\#?\w+;)
    | (?<![^\W_])_ | _(?![^\W_])                  # The one in cart_total means nothing, and reads better bare.
    """,
    re.VERBOSE,
)
"""What Markdown would interpret within a line."""
_BLOCK_START = re.compile(r"^(?:(?P<number>\d+)(?=[.)](?: |$))|(?=[-+#>=|]))")
"""Where a backslash keeps an item such as `# Plan` or `1. Fix` from being a heading or a list."""


def as_markdown(digest: Digest, full: bool = False) -> str:
    """About a page, however much was done. With `full`, every branch, session, commit and debt has its line."""
    return "\n".join(_lines(masked(digest), full)) + "\n"


def _lines(digest: Digest, full: bool) -> Iterator[str]:
    yield from (f"# Digest: {view.period_in_words(digest)}", "")
    missing = [f"This digest is incomplete. {digest.incomplete}"] if digest.incomplete else []
    for warning in (*missing, *digest.warnings):
        yield from (f"> {_text(warning, len(warning))}", "")
    if not digest.projects:
        yield "No work was recorded."
        return
    yield _sums(digest.total)

    tellings = view.tellings(digest, None if full else view.MAX_BRANCHES)
    for project, main, minor in tellings:
        if not main:
            continue
        yield from ("", f"## {_project_name(project)}", "")
        if len(tellings) > 1 and len(project.branches) > 1:
            yield from (_sums(project.total), "")
        summaries = headlines.summaries(project)
        for branch in main:
            yield from _branch(summaries[branch.branch], full)
        if minor:
            yield _minor_branches(minor)
    yield from _other_projects([telling.project for telling in tellings if not telling.main])
    yield from _owed(digest, full)
    if digest.total.cost_recorded:
        yield from ("", "\\* With the agent's own figure, for a model that has no list price.")


def _sums(total: Totals) -> str:
    return " · ".join([*view.yields(total), *view.effort(total)])


def _facts(branches: Sequence[BranchDigest], full: bool = False) -> str:
    """All that is counted of some branches. Their pull requests are links."""
    total = view.joint_total(branches)
    links = [_link(each.url) for branch in branches for each in branch.pull_requests]
    total.pull_requests = 0
    if total.sessions == 1:
        total.sessions = 0  # That goes without saying.
    facts = [_some(links, None if full else _PULL_REQUESTS), _sums(total)]
    return " · ".join(filter(None, facts))


def _branch(summary: headlines.Summary, full: bool) -> Iterator[str]:
    branch = summary.branch
    yield _item(f"**{_branch_name(branch)}**", _facts([branch], full))
    points = headlines.all_points(branch) if full else [point.text for point in summary.points]
    for point in points:
        yield "  - " + _BLOCK_START.sub(r"\g<number>\\", _text(point))


def _minor_branches(branches: Sequence[BranchDigest]) -> str:
    names = _some([_branch_name(branch) for branch in branches], _NAMED_BRANCHES)
    return _item(f"Also {names}", _facts(branches))


def _other_projects(projects: Sequence[ProjectDigest]) -> Iterator[str]:
    if projects:
        yield from ("", "## Other projects", "")
    for project in projects[:_OTHER_PROJECTS]:
        points = [_text(point.text) for point in headlines.best_points(project.branches, 1)]
        yield _item(": ".join([f"**{_project_name(project)}**", *points]), _facts(project.branches))
    if rest := projects[_OTHER_PROJECTS:]:
        names = _some([_project_name(project) for project in rest], _NAMED_BRANCHES)
        yield _item(f"Also {names}", _facts([branch for project in rest for branch in project.branches]))


def _owed(digest: Digest, full: bool) -> Iterator[str]:
    owed = view.owed_in_order(digest)
    if not owed:
        return
    yield from ("", "## Still owed", "")
    shown = owed if full else owed[:_OWED]
    for each in shown:
        place = _branch_name(each.branch)
        if len(digest.projects) > 1:
            place = f"{_project_name(each.project)}, {place}"
        yield f"- **{place}**: {_text(view.owed_in_words(each.debt), _DEBT_CHARACTERS)}"
    if rest := owed[len(shown) :]:
        yield f"- And {len(rest):,} more: {_text(view.owed_by_kind([each.debt for each in rest]))}"


def _item(words: str, facts: str) -> str:
    return f"- {words} ({facts})" if facts else f"- {words}"


def _link(url: str) -> str:
    label = _text(view.pull_request_label(url))
    address = view.web_address(url)
    return f"[{label}]({quote(address, safe='/:?=#%@+')})" if address else label


def _some(texts: Sequence[str], most: int | None) -> str:
    if most is None or len(texts) <= most + 1:
        return ", ".join(texts)
    return f"{', '.join(texts[:most])} and {len(texts) - most:,} more"


def _project_name(project: ProjectDigest) -> str:
    return _text(project.project or "No project", _NAME_CHARACTERS)


def _branch_name(branch: BranchDigest) -> str:
    return _text(branch.branch or "no branch", _NAME_CHARACTERS)


def _text(text: str, length: int = _LINE_CHARACTERS) -> str:
    """On one line, with all that Markdown would interpret there escaped."""
    return _MARKUP.sub(lambda found: found["code"] or f"\\{found[0]}", one_line(plain(text), length))
