"""The user's `watchfloor.toml`, and the little that an app root's may say."""

import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

import msgspec
from msgspec import Meta, Struct

from watchfloor.model.errors import BadInput, explain
from watchfloor.model.values import dig

FILE_NAME = "watchfloor.toml"
_MAX_BYTES = 1 << 20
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


class Admin(Struct, forbid_unknown_fields=True):
    log: str | None = None


class Config(Struct, forbid_unknown_fields=True):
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

    def user_checks(self) -> tuple[UserCheck, ...]:
        return tuple(
            UserCheck(folder if folder == "*" else str(Path(folder).expanduser()), kind, " ".join(command.split()))
            for folder, kinds in self.checks.items()
            for kind, commands in kinds.items()
            for command in ([commands] if isinstance(commands, str) else commands)
        )


def _table(path: Path) -> dict[str, Any]:
    try:
        if not path.is_file():
            return {}
        if path.stat().st_size > _MAX_BYTES:
            raise BadInput(f"{path}: larger than 1 MiB")
        return tomllib.loads(path.read_text("utf-8-sig"))
    except UnicodeDecodeError:
        raise BadInput(f"{path}: not UTF-8 text; save it as UTF-8") from None
    except OSError as error:
        raise BadInput(explain(error)) from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise BadInput(f"{path}: {error}") from None


def load_config(path: Path) -> Config:
    """The defaults if there is no such file."""
    try:
        config = msgspec.convert(_table(path), Config, strict=False)
    except msgspec.ValidationError as error:
        raise BadInput(
            f"{path}: {str(error).replace('Object contains unknown field', 'unknown key').replace('$.', '')}"
        ) from None
    for folder in config.checks:
        if folder != "*" and not Path(folder).expanduser().is_absolute():
            raise BadInput(f'{path}: checks."{folder}" must name a project by its full path, or be "*"')
    return config


def declared_log(root: Path) -> tuple[str | None, list[str]]:
    """An app root's `admin.log`, and warnings. The file may be a stranger's, so nothing in it can stop us."""
    path = root / FILE_NAME
    try:
        table = _table(path)
    except BadInput as error:
        return None, [f"{error}; the file is ignored."]
    log, admin = dig(table, "admin", "log"), table.pop("admin", {})
    others = [*table, *(f"admin.{key}" for key in (admin if isinstance(admin, dict) else ()) if key != "log")]
    warnings = (
        [f"{path}: only admin.log is read from an app root; ignored: {', '.join(others[:10])}."] if others else []
    )
    return log if isinstance(log, str) else None, warnings
