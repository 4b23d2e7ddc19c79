"""The user's `watchfloor.toml`, and the little that an app root's may say."""

import os
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, get_args

import msgspec
from msgspec import Meta, Struct

from watchfloor.model.cards import Attention
from watchfloor.model.errors import BadInput, explain
from watchfloor.model.values import mapping

FILE_NAME = "watchfloor.toml"
LONGEST_NOTIFY_AFTER = 604_800
"""A week, in seconds."""
_MAX_BYTES = 1 << 20
_MAX_NAMED_KEYS = 10
PerMillion = Annotated[float, Meta(ge=0, le=1e9)]


class Price(Struct, frozen=True, forbid_unknown_fields=True):
    """US dollars for a million tokens. A cache price that is left out is the input price."""

    input: PerMillion
    output: PerMillion
    cache_read: PerMillion | None = None
    cache_write: PerMillion | None = None
    cache_write_hour: PerMillion | None = None


class UserCheck(NamedTuple):
    """One of the user's own check commands."""

    folder: str
    """The project that it counts in, or `*` for all."""
    kind: str
    command: str
    """Its first words."""


UserChecks = tuple[UserCheck, ...]
"""The commands that the user has named as checks, which count beside the runners."""


class Admin(Struct, forbid_unknown_fields=True):
    """The table `[admin]`. `log` is the app's log, as a path inside the first root."""

    log: str | None = None


class Notify(Struct, forbid_unknown_fields=True):
    """The table `[notify]`: how `serve` tells of a wait. docs/notifications.md explains it. Times are in seconds."""

    command: str | list[str] = ""
    addresses: str | list[str] = []
    after: Annotated[float, Meta(ge=0, le=LONGEST_NOTIFY_AFTER)] = 60
    on: str | list[str] = msgspec.field(default_factory=lambda: list(get_args(Attention)))
    machines: str | list[str] = []
    details: bool = True
    timeout: Annotated[float, Meta(gt=0, le=3600)] = 20

    def __post_init__(self) -> None:
        if isinstance(self.on, str):
            self.on = self.on.replace(",", " ").split()
        if not self.on:
            raise BadInput("`on` is empty, so nothing would notify; leave it out for all reasons")
        for reason in self.on:
            if reason not in get_args(Attention):
                raise BadInput(f"`on` has {reason!r}, which is not one of {', '.join(get_args(Attention))}")
        # In "C:\new\tell.exe" TOML takes the first backslash for the start of a line break.
        if self.command and not as_list(self.command)[0].strip().isprintable():
            raise BadInput("`command` is garbled; put a Windows path in '…'")
        if any(not address.strip() for address in as_list(self.addresses)):
            raise BadInput("`addresses` has an empty one")

    def has_notifiers(self) -> bool:
        """Whether there is any way to reach the user."""
        return bool(self.command or self.addresses)


class Config(Struct, forbid_unknown_fields=True):
    """The settings in `watchfloor.toml`, with a field for each key. docs/reference.md explains them.

    A `Console` uses `checks`, `prices`, `admin`, `archive`, `folders` and `push_paths`. The rest are defaults for
    the commands.
    """

    format: Literal[1] = 1
    home: str | None = None
    root: str | list[str] = []
    event_store: str | None = None
    cache: str | None = None
    data: str | None = None
    host: str | None = None
    port: Annotated[int, Meta(ge=0, le=65535)] | None = None
    browser: bool = True
    token: str | None = None
    team: str | None = None
    machine: str | None = None
    archive: bool = False
    admin: Admin = msgspec.field(default_factory=Admin)
    checks: dict[str, dict[Literal["tests", "build", "lint", "types"], str | list[str]]] = {}
    prices: dict[str, Price] = {}
    folders: dict[str, str | list[str]] = {}
    push_paths: bool = True
    notify: Notify = msgspec.field(default_factory=Notify)

    def user_checks(self) -> tuple[UserCheck, ...]:
        """Every command in `checks`, with `~` expanded in its folder and single spaces between its words."""
        found = []
        for folder, kinds in self.checks.items():
            project = folder if folder == "*" else os.path.expanduser(folder)
            for kind, commands in kinds.items():
                found += [UserCheck(project, kind, " ".join(command.split())) for command in as_list(commands)]
        return tuple(found)


def as_list(setting: str | list[str]) -> list[str]:
    """The values of a key that takes either one or a list."""
    return [setting] if isinstance(setting, str) else setting


def _read_toml(path: Path) -> dict[str, Any]:
    """Empty if there is no such file. Raises BadInput for one that cannot be read."""
    try:
        if not path.is_file():
            return {}
        if path.stat().st_size > _MAX_BYTES:
            raise BadInput(f"{path}: larger than 1 MiB")
        return msgspec.toml.decode(path.read_text("utf-8-sig"), type=dict[str, Any])
    except UnicodeDecodeError:
        raise BadInput(f"{path}: not UTF-8 text; save it as UTF-8") from None
    except OSError as error:
        raise BadInput(explain(error)) from None
    except (msgspec.DecodeError, RecursionError) as error:
        raise BadInput(f"{path}: {error}") from None


def load_config(path: Path) -> Config:
    """The settings in a TOML file, or the defaults if there is no such file.

    Raises BadInput, which names the file and the cause, for a file that cannot be read or has a wrong key or value.
    """
    try:
        config = msgspec.convert(_read_toml(path), Config, strict=False)
    except msgspec.ValidationError as error:
        cause = str(error).replace("Object contains unknown field", "unknown key").replace("$.", "")
        if cause.endswith(("`notify.after`", "`notify.timeout`")):
            cause += "; it is a number of seconds, such as 120"
        raise BadInput(f"{path}: {cause}") from None
    for folder in config.checks:
        if folder != "*" and not Path(folder).expanduser().is_absolute():
            raise BadInput(f'{path}: checks."{folder}" must name a project by its full path, or be "*"')
    for kind, folders in config.folders.items():
        # In "C:\new\.claude" TOML takes the first backslash for the start of a line break.
        if not all(folder.strip() and folder.isprintable() for folder in as_list(folders)):
            raise BadInput(f"{path}: folders.{kind} has a path that is empty or garbled; put a Windows path in '…'")
    return config


class RootSettings(Struct, frozen=True):
    """What an app root's own `watchfloor.toml` declares, and warnings about the rest of it."""

    log: str | None = None
    warnings: tuple[str, ...] = ()


def load_root_settings(root: Path) -> RootSettings:
    """Read an app root's `admin.log`. The file may come from a stranger's repository, so nothing in it can stop us."""
    path = root / FILE_NAME
    try:
        table = _read_toml(path)
    except BadInput as error:
        return RootSettings(warnings=(f"{error}; the file is ignored.",))
    admin = mapping(table.pop("admin", None))
    declared = admin.pop("log", None)
    log = declared if isinstance(declared, str) else None
    ignored = [*table, *(f"admin.{key}" for key in admin)]
    if not ignored:
        return RootSettings(log)
    named = ", ".join(ignored[:_MAX_NAMED_KEYS])
    return RootSettings(log, (f"{path}: only admin.log is read from an app root; ignored: {named}.",))
