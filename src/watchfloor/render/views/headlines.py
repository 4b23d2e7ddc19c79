"""Which of a branch's titles and commit subjects say best what was done there. No model is asked: form decides.

A title is often just the first prompt, and "can you look at the comments on the PR?" tells a reader nothing.
"""

import re
from collections.abc import Iterable, Sequence

from watchfloor.model.changes import MadeCommit
from watchfloor.model.digest import BranchDigest, Topic

_SPOKEN = re.compile(
    r"""
      ^[^A-Z]                      # /review, or a prompt that was typed in a hurry
    | [?…] | https?://
    | \b(?i: I|we|you|my|me|our|us|let'?s|please )\b
    """,
    re.VERBOSE,
)
"""A title that was said to the agent, and not written as a heading."""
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


def best_points(branches: Sequence[BranchDigest], most: int) -> list[str]:
    """A few lines that sum up the work. Chores and spoken titles serve only where there is nothing better."""
    topics = distinct_topics(branches)
    titles = [topic.title for topic in topics]
    subjects = [commit.subject or "" for branch in branches for commit in distinct_commits(branch)]
    # "Review all open pull requests" does not describe each of the five branches that its session touched.
    headings = [topic.title for topic in topics if topic.focused and _is_heading(topic.title)]
    deeds = sorted(filter(_is_deed, subjects), key=lambda subject: not _FEATURE.match(subject))
    # The main session names the aim, and the commits say what came of it, new features first.
    telling = [*headings[:1], *deeds, *headings[1:]]
    if telling:
        return _without_repeats(telling, most)
    others = [*subjects, *sorted(titles, key=lambda title: not _is_heading(title))]
    wordy = [text for text in others if len(_words(text)) >= _FEWEST_WORDS]
    return _without_repeats(wordy or others, max(1, most - 1))


def all_points(branch: BranchDigest) -> list[str]:
    """Every title, and then every commit with its hash."""
    titles = [topic.title for topic in distinct_topics([branch])]
    commits = [f"{(commit.sha or 'Commit')[:7]} {commit.subject or ''}" for commit in branch.commits]
    return [*titles, *commits]


def distinct_topics(branches: Iterable[BranchDigest]) -> list[Topic]:
    """One for each title, the most work first. A session that is started again often has the same first prompt."""
    by_title: dict[str, Topic] = {}
    topics = [topic for branch in branches for topic in branch.topics]
    for topic in sorted(topics, key=lambda topic: (topic.subagent, not topic.focused, -topic.active_seconds)):
        if topic.title:
            by_title.setdefault(topic.title.casefold(), topic)
    return list(by_title.values())


def distinct_commits(branch: BranchDigest) -> list[MadeCommit]:
    """The last commit with each subject, since amending one makes another. Those without a subject are left out."""
    return list({commit.subject: commit for commit in branch.commits if commit.subject}.values())


def topics_in_order(branch: BranchDigest) -> list[Topic]:
    """All of them: those with a heading for a title first, and those that repeat a title last."""
    distinct = {id(topic) for topic in distinct_topics([branch])}
    return sorted(branch.topics, key=lambda topic: (id(topic) not in distinct, not _is_heading(topic.title)))


def commits_in_order(branch: BranchDigest) -> list[MadeCommit]:
    """All of them: chores after the others, and those that were amended last."""
    distinct = {id(commit) for commit in distinct_commits(branch)}
    return sorted(branch.commits, key=lambda commit: (id(commit) not in distinct, not _is_deed(commit.subject or "")))


def _is_heading(title: str) -> bool:
    return len(_words(title)) >= _FEWEST_WORDS and not _SPOKEN.search(title)


def _is_deed(subject: str) -> bool:
    return len(_words(subject)) >= _FEWEST_WORDS and not _CHORE.search(subject)


def _words(text: str) -> set[str]:
    return set(_WORD.findall(text.casefold()))


def _without_repeats(texts: Iterable[str], most: int) -> list[str]:
    kept: list[str] = []
    for text in texts:
        if len(kept) == most:
            break
        if not any(_say_the_same(text, other) for other in kept):
            kept.append(text)
    return kept


def _say_the_same(first: str, second: str) -> bool:
    one, other = _words(first), _words(second)
    return len(one & other) > _SHARED_WORDS * min(len(one), len(other))
