"""`watchfloor hook`, apart from the other commands because an agent waits for it: it must be quick and never fail."""

import os
import sys

from watchfloor import hook


def run(arguments: list[str]) -> None:
    try:
        data = b"" if sys.stdin.isatty() else _input()
        hook.record(data, _cache(arguments))
    except BaseException:  # Whatever went wrong, the agent must not hear of it.
        pass


def _input() -> bytes:
    """The payload. An agent that leaves the pipe open and silent is not waited for."""
    if sys.platform != "win32":
        import signal

        signal.signal(signal.SIGALRM, lambda *_: os._exit(0))
        signal.alarm(2)
    return sys.stdin.buffer.read(hook.MAX_PAYLOAD)


def _cache(arguments: list[str]) -> str:
    words = [part for word in arguments for part in (word.split("=", 1) if word.startswith("--") else [word])]
    if given := (words[words.index("--cache") + 1] if "--cache" in words else os.environ.get("WATCHFLOOR_CACHE")):
        return os.path.expanduser(given)
    import platformdirs

    path = platformdirs.user_config_path("watchfloor", appauthor=False) / "watchfloor.toml"
    if path.is_file():
        import tomllib

        if given := tomllib.loads(path.read_text("utf-8-sig")).get("cache"):
            return str(path.parent / os.path.expanduser(given))
    return platformdirs.user_cache_dir("watchfloor", appauthor=False)
