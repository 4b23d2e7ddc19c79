"""The commands that run the server: on the user's own records, or on a simulated team's."""

import signal
import socket
import threading
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import click
from msgspec import Struct
from msgspec.structs import replace

from watchfloor.cli.commands.notify import notify_options, notify_settings
from watchfloor.cli.options import option, stacked
from watchfloor.cli.output import warn
from watchfloor.cli.places import user_config, with_console
from watchfloor.config import Notify
from watchfloor.model.errors import BadInput, explain
from watchfloor.system.files import allow_open_files
from watchfloor.system.sockets import error_in_words

if TYPE_CHECKING:
    from starlette.types import ASGIApp

    from watchfloor.console import Console

DEFAULT_PORT = 8787
_WAITING_CONNECTIONS = 2048
_SECONDS_BETWEEN_TICKS = 0.5
_server_options = stacked(
    option("--host", help="The address to listen on. Any but loopback needs a token."),
    option("--port", type=click.IntRange(0, 65535), help=f"Default: {DEFAULT_PORT}. 0 takes any free one."),
    option("--no-browser", is_flag=True, help="Do not open the browser."),
    option("--token", help="Require this token on every request."),
    option("--allow-host", multiple=True, metavar="NAME", help="Also answer under this host name. Repeatable."),
)


class _Settings(Struct, kw_only=True):
    host: str
    port: int
    token: str | None
    opens_browser: bool
    host_names: list[str]
    """The names, besides loopback, that it answers for."""


@click.command()
@_server_options
@notify_options
@with_console
def serve(
    console: "Console",
    notify_command: str | None,
    notify_after: float | None,
    notify_on: list[str] | None,
    **flags: Any,
) -> None:
    """Serve the pages and the API. This is what `watchfloor` alone does."""
    notify = notify_settings(_configured_notify(), notify_command, notify_after, notify_on)
    if not notify.has_notifiers() and (notify_after is not None or notify_on is not None):
        warn("Nothing will notify: give --notify-command, or set [notify] in the config.")
    _serve(console, _settings(**flags), banner=None, notify=notify)


@click.command()
@_server_options
def demo(**flags: Any) -> None:
    """Serve a simulated team from a temporary folder. None of your own records is read."""
    from watchfloor.demo.team import BANNER, running_demo

    with running_demo() as console:
        _serve(console, _settings(**flags), banner=BANNER)


def _configured_notify() -> Notify:
    configured = user_config().notify
    # Whoever reproduces a report does not want its old waits on their phone.
    if click.get_current_context().params["now"] and configured.has_notifiers():
        warn("The config's notifiers are off, since --now is set.")
        return replace(configured, command="", addresses=[])
    return configured


def _settings(
    host: str | None, port: int | None, no_browser: bool, token: str | None, allow_host: tuple[str, ...]
) -> _Settings:
    """The flags, with the config file and then the defaults in place of those that were left out."""
    config = user_config()
    host = host or config.host or "127.0.0.1"
    token = token or config.token
    if port is None:
        port = DEFAULT_PORT if config.port is None else config.port
    host_names = list(allow_host)
    if token:  # Others are then meant to reach it, and they will do so under this machine's name.
        host_names += [host, socket.gethostname()]
    opens_browser = config.browser and not no_browser
    return _Settings(host=host, port=port, token=token, opens_browser=opens_browser, host_names=host_names)


def _serve(console: "Console", settings: _Settings, banner: str | None, notify: Notify | None = None) -> None:
    # The records are read in the background while the web framework is being imported.
    console.start()

    from watchfloor.web.app import create_app
    from watchfloor.web.stream import MAX_STREAMS

    require_token_beyond_loopback(settings.host, settings.token)
    allow_open_files(2 * MAX_STREAMS)
    listener = _listen(settings.host, settings.port)
    _announce(settings, listener)
    if notify and notify.has_notifiers():
        console._start_notifying(notify)
    _run(create_app(console, hosts=settings.host_names, token=settings.token, banner=banner), listener)


def require_token_beyond_loopback(host: str | None, token: str | None) -> None:
    """Raise BadInput if others could reach a server at `host` without a token."""
    from watchfloor.web.guard import is_loopback

    if host and not token and not is_loopback(host):
        raise BadInput(
            f"{host} is not loopback, so others could read your transcripts: set --token or WATCHFLOOR_TOKEN"
        )


def _listen(host: str, port: int) -> socket.socket:
    """The socket is made here and not by uvicorn, so that a taken port gets a message and port 0 can be announced."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=_WAITING_CONNECTIONS)
    except OSError as error:
        # Python adds the address to the system's own words. A failed name look-up has a negative number.
        reason = error_in_words(error.errno) if error.errno and error.errno > 0 else explain(error)
        raise BadInput(f"cannot listen on {host} port {port}: {reason}. Choose another with --port.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _announce(settings: _Settings, listener: socket.socket) -> None:
    _, port, *_ = listener.getsockname()
    address = f"http://{_as_in_url(settings.host)}:{port}/"
    hint = " (add ?token=… once)" if settings.token else ""
    print(f"watchfloor is at {address}{hint} Press Ctrl+C to stop.", flush=True)
    if settings.opens_browser:
        import webbrowser

        # The token stays out of the browser's command line, which other users can see.
        threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()


def _as_in_url(host: str) -> str:
    if host in ("0.0.0.0", "::"):  # These mean every address, and a browser needs one.
        return "127.0.0.1"
    return f"[{host}]" if ":" in host else host


def _run(app: "ASGIApp", listener: socket.socket) -> None:
    """Serve until Ctrl+C or SIGTERM."""
    import asyncio

    import uvicorn

    class QuietServer(uvicorn.Server):
        async def main_loop(self) -> None:
            # Uvicorn's own loop wakes ten times a second, which is a quarter of an idle console's CPU time.
            while not await self.on_tick(0):
                await asyncio.sleep(_SECONDS_BETWEEN_TICKS)

    config = uvicorn.Config(
        app, log_level="warning", access_log=False, ws="none", timeout_graceful_shutdown=2, server_header=False
    )
    # Uvicorn repeats the signal that stopped it. Both kinds should unwind, so that workers and folders are cleared up.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        QuietServer(config).run([listener])
