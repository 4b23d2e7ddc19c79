"""Live agents that have edited the same file, and so may undo each other's work."""

from watchfloor.model.cards import Card, SharedFile
from watchfloor.rules.cards.status import AgentStatus
from watchfloor.rules.session.paths import is_outside, project_path
from watchfloor.system.paths import comparable_path

_MAX_FILES = 20
_MAX_OTHERS = 5


def note_shared_files(shown: list[AgentStatus]) -> None:
    """Fill in `shared_files` on each card whose agent has edited a file that another has edited too."""
    # A card outlasts an agent that died, which can no longer get in anybody's way.
    live = [status for status in shown if status.state != "interrupted" and not status.card.machine]
    editors: dict[str, list[Card]] = {}
    for status in live:
        for path in _files_of(status):
            editors.setdefault(comparable_path(path), []).append(status.card)
    if all(len(cards) == 1 for cards in editors.values()):
        return

    parents = {status.card.instance_id: status.card.parent for status in live}
    above = {agent: _ancestors(agent, parents) for agent in parents}
    for status in live:
        card = status.card
        for path in _files_of(status):
            # A session's files include its subagents', so it shares none with them.
            others = [
                other.display_name
                for other in editors[comparable_path(path)]
                if other.instance_id not in above[card.instance_id] and card.instance_id not in above[other.instance_id]
            ]
            if others:
                card.shared_files.append(SharedFile(project_path(path, card.cwd or ""), sorted(others)[:_MAX_OTHERS]))
            if len(card.shared_files) == _MAX_FILES:
                break


def _files_of(status: AgentStatus) -> list[str]:
    """The latest first. A path that is not whole, because the record names no folder, may be in any project."""
    paths = [path for observation in status.observations for path in observation.files if is_outside(path)]
    return list({comparable_path(path): path for path in paths}.values())


def _ancestors(agent: str, parents: dict[str, str | None]) -> set[str]:
    """The agent itself, the one that started it, and so on."""
    line = {agent}
    while (parent := parents.get(agent)) and parent not in line:
        line.add(parent)
        agent = parent
    return line
