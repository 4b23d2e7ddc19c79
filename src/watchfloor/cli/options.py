"""The options that commands share. A flag wins over its variable, and that over the user's config file."""

import os
import sys
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
import platformdirs

from watchfloor.config import FILE_NAME, Config, load_config
from watchfloor.model.errors import BadInput

if TYPE_CHECKING:
    from watchfloor.console import Console

Command = Callable[..., Any]
_ROOT_MARKS = ("var/agent-sessions.jsonl", ".harnery", FILE_NAME)
_FOLDER = click.Path(file_okay=False, readable=False, path_type=Path)


def option(*names: str, **settings: Any) -> Callable[[Command], Command]:
    """An option that its `WATCHFLOOR_*` variable can also give."""
    return click.option(*names, envvar="WATCHFLOOR_" + names[0][2:].upper().replace("-", "_"), **settings)


def stacked(*decorators: Callable[[Command], Command]) -> Callable[[Command], Command]:
    def apply(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return apply


as_json = click.option("--json", "as_json", is_flag=True, help="Print what the matching route returns.")
as_csv = click.option("--csv", "as_csv", is_flag=True, help="Print the rows as CSV.")
of_source = click.option("--source", help="Only this kind of source, such as codex or milpa.")
paging = stacked(
    click.option("--limit", type=int, help="How many rows."),
    click.option("--offset", type=int, help="How many to skip."),
)
narrowing = stacked(
    of_source,
    *(click.option(f"--{name}", help=f"Only this {name}.") for name in ("agent", "project", "branch", "machine")),
    click.option("--since", metavar="DATE", help="From this day on."),
    click.option("--until", metavar="DATE", help="Up to and with this day."),
    click.option("--tz", metavar="ZONE", help="The time zone in which days are cut."),
)
_places = stacked(
    option("--home", type=_FOLDER, help="Where the agents' folders are. Given, it is the only place searched."),
    option("--root", type=_FOLDER, multiple=True, help="An app root, with a Milpa or Harnery ledger. Repeatable."),
    option("--log", metavar="PATH", help="The app's log, inside the first root."),
    option("--event-store", metavar="MODULE:NAME", help="A host's event store."),
    option(
        "--cache",
        type=click.Path(readable=False, path_type=Path),
        help="Where the index and the hook's heartbeats live.",
    ),
    option("--data", type=_FOLDER, help="Where the archive lives."),
    option("--team", metavar="URL", help="A PostgreSQL database with other machines' rows."),
    option("--now", metavar="INSTANT", help="Fix the clock for ages, to reproduce a report."),
)


def config_folder() -> Path:
    return platformdirs.user_config_path("watchfloor", appauthor=False)


def user_config() -> Config:
    return load_config(config_folder() / FILE_NAME)


def _configured(path: str | None) -> Path | None:
    return config_folder() / Path(path).expanduser() if path else None


def cache_folder(given: Path | None, config: Config) -> Path:
    return given or _configured(config.cache) or platformdirs.user_cache_path("watchfloor", appauthor=False)


def _nearest_root() -> list[Path]:
    here = Path.cwd()
    marked = (folder for folder in (here, *here.parents) if any(os.path.exists(folder / mark) for mark in _ROOT_MARKS))
    return [folder for folder in marked if folder != config_folder()][:1]


def open_console(config: Config, **given: Any) -> "Console":
    from watchfloor.console import Console

    home = given["home"] or _configured(config.home)
    named = [config.root] if isinstance(config.root, str) else config.root
    roots = list(given["root"]) or list(filter(None, map(_configured, named))) or _nearest_root()
    for folder in filter(None, (home, *roots)):
        if not folder.expanduser().is_dir():
            named_by = "" if folder in (given["home"], *given["root"]) else f" (named in {config_folder() / FILE_NAME})"
            raise BadInput(f"{folder}: no such folder{named_by}")
    if store := given["event_store"] or config.event_store:
        sys.path.append(os.getcwd())
    return Console(
        home or Path.home(),
        roots,
        given["log"],
        store,
        cache=cache_folder(given["cache"], config),
        data=given["data"] or _configured(config.data) or platformdirs.user_data_path("watchfloor", appauthor=False),
        team=given["team"] or config.team,
        now=given["now"],
        config=config,
        variables=None if home else os.environ,
    )


def with_console(command: Command) -> Command:
    """Add the options that say what to read, and pass the command a console in their place."""

    @_places
    @wraps(command)
    def run(**given: Any) -> Any:
        places = {
            name: given.pop(name) for name in ("home", "root", "log", "event_store", "cache", "data", "team", "now")
        }
        with open_console(user_config(), **places) as console:
            return command(console, **given)

    return run
