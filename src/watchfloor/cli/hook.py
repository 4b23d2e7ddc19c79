"""`watchfloor hook`, apart from the other commands because an agent waits for it: it must be quick and never fail.

That is why it reads its options without click, and does not use `system/processes.py`, which imports msgspec.
"""

import os
import sys

from watchfloor import hook
from watchfloor.sources import dialects
from watchfloor.system.waiting import set_alarm

_MAX_PAYLOAD_BYTES = 64 << 20
_PATIENCE_SECONDS = 2


def run(arguments: list[str]) -> None:
    """Note the state in the payload on standard input. It prints nothing, and passes over options that it lacks."""
    try:
        payload = _read_payload()
        reference = _option(arguments, "--dialect")
        dialect = dialects.load(reference) if reference else dialects.default()
        hook.record(payload, cache_folder(arguments), dialect)
    except BaseException:  # Whatever went wrong, the agent must not hear of it.
        pass


def _read_payload() -> bytes:
    if sys.stdin.isatty():
        return b""
    # An agent that leaves the pipe open and silent is not waited for.
    set_alarm(_PATIENCE_SECONDS, lambda *_: os._exit(0))
    return sys.stdin.buffer.read(_MAX_PAYLOAD_BYTES)


def _option(arguments: list[str], name: str) -> str | None:
    """The value in `NAME VALUE` or `NAME=VALUE`, or None if the option is not given."""
    for position, word in enumerate(arguments):
        if word == name:
            return arguments[position + 1]
        if word.startswith(f"{name}="):
            return word.removeprefix(f"{name}=")
    return None


def cache_folder(arguments: list[str]) -> str:
    """The folder that the other commands use: from the option, the environment, the config file or the system."""
    given = _option(arguments, "--cache")
    if given is None:
        given = os.environ.get("WATCHFLOOR_CACHE")
    if given:
        return os.path.expanduser(given)

    # The printed settings give the option, to spare the agent these imports.
    import platformdirs

    config_file = platformdirs.user_config_path("watchfloor", appauthor=False) / "watchfloor.toml"
    if config_file.is_file():
        import tomllib

        configured = tomllib.loads(config_file.read_text("utf-8-sig")).get("cache")
        if configured:
            return str(config_file.parent / os.path.expanduser(configured))
    return platformdirs.user_cache_dir("watchfloor", appauthor=False)
