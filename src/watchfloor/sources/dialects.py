"""Finding an agent's hook dialect, without loading the rest of the agent.

A built-in agent has its dialect in `agents/FOLDER/hook.py`, as `DIALECT`, beside its source's kind as `KIND`.
A plug-in names its own in an entry point.

The printed settings pass the hook a reference to the dialect, so that it need not search: the folder's name, or the
plug-in's `MODULE:NAME`. Users' settings keep those references, so an agent's folder must keep its name.
"""

import os
from importlib import import_module
from types import ModuleType

from watchfloor.hook import HookDialect

_ENTRY_POINT_GROUP = "watchfloor.hooks"
# The first release printed settings with no reference, for these three.
_WITHOUT_REFERENCE = ("claude", "codex", "gemini")


def references() -> dict[str, str]:
    """For each kind of agent that has a dialect, the reference to it. No plug-in is imported."""
    from importlib.metadata import entry_points  # It takes longer to import than the whole hook takes to run.

    found = {_hook_module(folder).KIND: folder for folder in _folders_with_hooks()}
    for entry in entry_points(group=_ENTRY_POINT_GROUP):
        found.setdefault(entry.name, f"{entry.module}:{entry.attr}")
    return found


def load(reference: str) -> HookDialect:
    """The dialect that a reference names. A plug-in's module may raise anything."""
    if ":" in reference:
        module, _, name = reference.partition(":")
        dialect = getattr(import_module(module), name)
    else:
        dialect = _hook_module(reference).DIALECT
    if not isinstance(dialect, HookDialect):
        raise TypeError(f"{reference} is not a HookDialect")
    return dialect


def default() -> HookDialect:
    """The dialect for settings that name none. It joins several, which works because no event has two meanings."""
    joined = HookDialect(settings_file="", events=(), states={})
    for dialect in map(load, _WITHOUT_REFERENCE):
        joined.states |= dialect.states
        joined.notifications |= dialect.notifications
        joined.question_tools += dialect.question_tools
        joined.ignored += dialect.ignored
    return joined


def _hook_module(folder: str) -> ModuleType:
    return import_module(f"watchfloor.sources.agents.{folder}.hook")


def _folders_with_hooks() -> list[str]:
    agents = os.path.join(os.path.dirname(__file__), "agents")
    return [folder for folder in sorted(os.listdir(agents)) if os.path.isfile(os.path.join(agents, folder, "hook.py"))]
