"""What a command reads. A flag wins over its variable, that over the user's config file, and that over the default."""

import os
import sys
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
import platformdirs
from msgspec import Struct
from msgspec.structs import replace

from watchfloor.cli.options import Command, option, stacked
from watchfloor.cli.output import Incomplete, warn_of, warn_of_incomplete
from watchfloor.config import FILE_NAME, Config, as_list, load_config
from watchfloor.model.errors import BadInput, NotFound

if TYPE_CHECKING:
    from watchfloor.console import Console

_ROOT_MARKS = ("var/agent-sessions.jsonl", ".harnery", FILE_NAME)
# A folder that cannot be read is an error of its own source, and should not stop the others.
_FOLDER = click.Path(file_okay=False, readable=False, path_type=Path)
_ANY_PATH = click.Path(readable=False, path_type=Path)
_place_options = stacked(
    option("--home", type=_FOLDER, help="Where the agents' folders are. Given, it is the only place searched."),
    option("--root", type=_FOLDER, multiple=True, help="An app root, with a Milpa or Harnery ledger. Repeatable."),
    option("--log", metavar="PATH", help="The app's log, inside the first root."),
    option("--event-store", metavar="MODULE:NAME", help="A host's event store."),
    option("--cache", type=_ANY_PATH, help="Where the index and the hook's heartbeats live."),
    option("--data", type=_FOLDER, help="Where the archive lives."),
    option("--team", metavar="URL", help="A PostgreSQL database with other machines' rows."),
    option("--now", metavar="INSTANT", help="Fix the clock for ages, to reproduce a report."),
)


class _Flags(Struct):
    """The values of `_place_options`."""

    home: Path | None
    root: tuple[Path, ...]
    log: str | None
    event_store: str | None
    cache: Path | None
    data: Path | None
    team: str | None
    now: str | None


def with_console(command: Command) -> Command:
    """Add the options that say what to read, and pass the command a console in their place."""

    @_place_options
    @wraps(command)
    def run(**given: Any) -> Any:
        flags = _Flags(**{name: given.pop(name) for name in _Flags.__struct_fields__})
        with _open_console(flags, user_config()) as console:
            try:
                exit_status = command(console, **given)
            except NotFound as error:
                if reason := console._completeness.reason(given.get("source")):
                    raise Incomplete(str(error), reason) from None
                raise
            # Whatever the command and its form of output, it must not pass over records that it could not read.
            warn_of(console._source_warnings())
            reason = console._completeness.last_reason
            return warn_of_incomplete(reason) if reason else exit_status

    return run


def user_config() -> Config:
    return load_config(config_folder() / FILE_NAME)


def cache_folder(flag: Path | None, config: Config) -> Path:
    return flag or _configured(config.cache) or platformdirs.user_cache_path("watchfloor", appauthor=False)


def _data_folder(flag: Path | None, config: Config) -> Path:
    return flag or _configured(config.data) or platformdirs.user_data_path("watchfloor", appauthor=False)


def config_folder() -> Path:
    """Where the user's `watchfloor.toml` is."""
    return platformdirs.user_config_path("watchfloor", appauthor=False)


def _configured(path: str | None) -> Path | None:
    """A path from the config file. A relative one starts at that file's folder."""
    if not path:
        return None
    return config_folder() / Path(path).expanduser()


def _open_console(flags: _Flags, config: Config) -> "Console":
    from watchfloor.console import Console

    named_home = flags.home or _configured(config.home)
    named_roots = list(flags.root) or _configured_roots(config)
    roots = named_roots or nearest_root()
    for folder in (named_home, *roots):
        if folder is not None:
            _require_folder(folder, flags)
    event_store = flags.event_store or config.event_store
    if event_store:
        sys.path.append(os.getcwd())  # A host's module lies in its project, and is seldom installed.
    return Console(
        home=named_home or Path.home(),
        root=roots,
        log=flags.log,
        event_store=event_store,
        cache=cache_folder(flags.cache, config),
        data=_data_folder(flags.data, config),
        team=flags.team or config.team,
        now=flags.now,
        config=replace(config, folders=_configured_folders(config, flags.home)),
        # A home that the user named is the only place searched, whatever CLAUDE_CONFIG_DIR and the like say.
        variables=None if named_home else os.environ,
        _root_was_guessed=not named_roots,
    )


def _configured_roots(config: Config) -> list[Path]:
    folders = (_configured(root) for root in as_list(config.root))
    return [folder for folder in folders if folder is not None]


def _configured_folders(config: Config, home: Path | None) -> dict[str, str | list[str]]:
    """The config's `folders` as full paths. A `home` from a flag or a variable is the only place searched."""
    found: dict[str, str | list[str]] = {}
    for kind, setting in config.folders.items():
        folders = [Path(os.path.abspath(folder)) for folder in map(_configured, as_list(setting)) if folder]
        if home:
            folders = [folder for folder in folders if folder.is_relative_to(os.path.abspath(home.expanduser()))]
        found[kind] = list(map(str, folders))
    return found


def nearest_root() -> list[Path]:
    """The nearest folder, from the current one upwards, that looks like an app root. Empty if there is none."""
    here = Path.cwd()
    for folder in (here, *here.parents):
        if folder == config_folder():  # It has a watchfloor.toml too.
            continue
        if any(os.path.exists(folder / mark) for mark in _ROOT_MARKS):
            return [folder]
    return []


def _require_folder(folder: Path, flags: _Flags) -> None:
    if folder.expanduser().is_dir():
        return
    if folder == flags.home or folder in flags.root:
        raise BadInput(f"{folder}: no such folder")
    raise BadInput(f"{folder}: no such folder (named in {config_folder() / FILE_NAME})")
