"""Which of a branch's titles and commit subjects say best what was done there. No model is asked: form decides.

A title is often just the first prompt, and "can you look at the comments on the PR?" tells a reader nothing.
"""

import re
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from watchfloor.model.changes import MadeCommit
from watchfloor.model.clock import MINUTE
from watchfloor.model.digest import BranchDigest, ProjectDigest, Topic

_SPOKEN = re.compile(
    r"""
      ^[^A-Z]                      # /review, or a prompt that was typed in a hurry
    | [?…] | https?://
    | \b(?i: I|we|you|my|me|our|us|let'?s|please )\b
    """,
    re.VERBOSE,
)
"""A title that was said to the agent, and not written as a heading."""
_COMMAND = re.compile(r"[/$][\w:-]+(?: · (?P<next_prompt>.*))?", re.DOTALL)
"""The title of a session that began with a command that has no arguments: `/review`, or `/review · yes, do that`."""
_CHORE = re.compile(
    r"""
      ^(?: merge\ (?:branch|remote|pull|origin|main|master) | fixup! | squash! | wip\b )
    | \b(?: review|PR )\ (?: feedback|comments? ) | \baddress(?:ed)?\b.{0,20}\b(?: review|feedback|comments )
    | ^(?: style|chore )\b | \b(?: lint|typos?|formatting )\b
    """,
    re.VERBOSE | re.IGNORECASE,
)
"""A commit that tidies up after the work, such as "Address review feedback"."""
_FEATURE = re.compile(r"(?:feat|add|implement|introduce|support)\b", re.IGNORECASE)
_WORD = re.compile(r"\w{3,}")
_FEWEST_WORDS = 3
"""With fewer, as in "small refactor" or "Continue", it names nothing."""
_SHARED_WORDS = 0.6
"""With this part of the shorter one's words in common, two lines say the same."""
_POINTS = 3
_MAX_POINTS = 6
_COMMITS_FOR_A_FURTHER_POINT = 15


class Point(NamedTuple):
    """A line about a branch: a title with the sessions that bear it, or a commit's subject."""

    text: str
    topics: Sequence[Topic] = ()
    commit: MadeCommit | None = None


class Summary(NamedTuple):
    """A branch's chosen lines, and those that were passed over."""

    branch: BranchDigest
    points: list[Point]
    other_titles: list[Point]
    other_commits: list[Point]


def summaries(project: ProjectDigest) -> dict[str | None, Summary]:
    """By the branch's name. A title is chosen once in a project, for the weightiest branch that wants it."""
    found = {}
    said: set[str] = set()
    for branch in project.branches:
        most = min(_MAX_POINTS, _POINTS + branch.total.commits // _COMMITS_FOR_A_FURTHER_POINT)
        points = best_points([branch], most, said)
        said.update(point.text.casefold() for point in points)
        titles = sorted(
            _titles([branch]), key=lambda title: (_is_bare_command(title.text), not _is_heading(title.text))
        )
        commits = [Point(commit.subject or "", commit=commit) for commit in _commits_in_order(branch)]
        found[branch.branch] = Summary(
            branch,
            points,
            other_titles=[title for title in titles if title not in points],
            other_commits=[commit for commit in commits if commit not in points],
        )
    return found


def best_points(branches: Sequence[BranchDigest], most: int, said: Collection[str] = ()) -> list[Point]:
    """A few lines that sum up the work. Chores and spoken titles serve only where there is nothing better.

    Titles whose case-folded text is in `said` are passed over.
    """
    titles = [title for title in _titles(branches) if title.text and title.text.casefold() not in said]
    titles = [title for title in titles if not all(map(_only_passed_through, title.topics))]
    commits = [commit for branch in branches for commit in distinct_commits(branch)]
    subjects = [Point(commit.subject or "", commit=commit) for commit in commits]
    if telling := _telling_points(titles, subjects):
        return _without_repeats(telling, most)
    return _without_repeats(_lesser_points(titles, subjects), max(1, most - 1))


def _telling_points(titles: list[Point], subjects: list[Point]) -> list[Point]:
    # "Review all open pull requests" does not describe each of the five branches that its session touched.
    headings = [title for title in titles if any(topic.focused for topic in title.topics) and _is_heading(title.text)]
    deeds = [subject for subject in subjects if _is_deed(subject.text)]
    deeds.sort(key=lambda deed: not _FEATURE.match(deed.text))
    # The main session names the aim, and the commits say what came of it, new features first.
    return [*headings[:1], *deeds, *headings[1:]]


def _lesser_points(titles: list[Point], subjects: list[Point]) -> list[Point]:
    prompts = [title for title in titles if not _is_bare_command(title.text)]
    others = [*subjects, *sorted(prompts, key=lambda title: not _is_heading(title.text))]
    wordy = [point for point in others if len(_words(point.text)) >= _FEWEST_WORDS]
    return wordy or others or titles[:1]


def all_points(branch: BranchDigest) -> list[str]:
    """Every title, and then every commit with its hash."""
    titles = [title.text for title in _titles([branch]) if title.text]
    commits = [f"{(commit.sha or 'Commit')[:7]} {commit.subject or ''}" for commit in branch.commits]
    return [*titles, *commits]


def _titles(branches: Iterable[BranchDigest]) -> list[Point]:
    """One for each title, the most work first. A session that is started again often has the same first prompt."""
    by_title: dict[str, list[Topic]] = {}
    topics = [topic for branch in branches for topic in branch.topics]
    for topic in sorted(topics, key=lambda topic: (topic.subagent, not topic.focused, -topic.active_seconds)):
        by_title.setdefault(topic.title.casefold(), []).append(topic)
    return [Point(first.title, [first, *others]) for first, *others in by_title.values()]


def distinct_commits(branch: BranchDigest) -> list[MadeCommit]:
    """The last commit with each subject, since amending one makes another. Those without a subject are left out."""
    return list({commit.subject: commit for commit in branch.commits if commit.subject}.values())


def _commits_in_order(branch: BranchDigest) -> list[MadeCommit]:
    """All of them: chores after the others, and those that were amended last."""
    distinct = {id(commit) for commit in distinct_commits(branch)}
    return sorted(branch.commits, key=lambda commit: (id(commit) not in distinct, not _is_deed(commit.subject or "")))


def _is_heading(title: str) -> bool:
    return len(_words(title)) >= _FEWEST_WORDS and not _SPOKEN.search(title)


def _only_passed_through(topic: Topic) -> bool:
    """Whether its session did its work elsewhere, as one that starts on main and at once makes a branch."""
    return not topic.focused and topic.active_seconds < MINUTE


def _is_bare_command(title: str) -> bool:
    """Whether it is a command alone, or one with mere chatter after it."""
    command = _COMMAND.fullmatch(title)
    return command is not None and not _is_heading(command["next_prompt"] or "")


def _is_deed(subject: str) -> bool:
    return len(_words(subject)) >= _FEWEST_WORDS and not _CHORE.search(subject)


def _words(text: str) -> set[str]:
    return set(_WORD.findall(text.casefold()))


def _without_repeats(points: Iterable[Point], most: int) -> list[Point]:
    kept: list[Point] = []
    for point in points:
        if len(kept) == most:
            break
        if not any(_say_the_same(point.text, other.text) for other in kept):
            kept.append(point)
    return kept


def _say_the_same(first: str, second: str) -> bool:
    one, other = _words(first), _words(second)
    return len(one & other) > _SHARED_WORDS * min(len(one), len(other))
