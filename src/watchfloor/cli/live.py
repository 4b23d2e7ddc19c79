"""The commands about now: the server, the demo, the cards and their audit."""

import os
import signal
import socket
import sys
import threading
from collections import Counter
from contextlib import suppress
from typing import IO, TYPE_CHECKING, Any

import click

from watchfloor.cli.options import as_json, option, stacked, user_config, with_console
from watchfloor.cli.output import catch_up, print_json, print_table, say, table, warn
from watchfloor.model.cards import MAX_REPORT_BYTES, Card, Scene
from watchfloor.model.clock import instant
from watchfloor.model.errors import BadInput, explain
from watchfloor.model.values import one_line
from watchfloor.render import figures

if TYPE_CHECKING:
    from watchfloor.console import Console

DEFAULT_PORT = 8787
_CARD_HEADERS = ("Name", "Agent", "Project", "Presence", "Activity", ">For", ">Debt", "*Doing")
_NEED_ORDER = {"permission": 0, "question": 0, "failed": 1, "finished": 2}
_serving = stacked(
    option("--host", help="The address to listen on. Any but loopback needs a token."),
    option("--port", type=click.IntRange(0, 65535), help=f"Default: {DEFAULT_PORT}. 0 takes any free one."),
    option("--no-browser", is_flag=True, help="Do not open the browser."),
    option("--token", help="Require this token on every request."),
    option("--allow-host", multiple=True, metavar="NAME", help="Also answer under this host name. Repeatable."),
)


def _allow_open_files(wanted: int) -> None:
    """Each stream is an open file, and shells allow as few as 256. Windows has no such limit."""
    with suppress(ImportError, OSError, ValueError):
        import resource

        allowed, most = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 <= allowed < wanted:
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted if most < 0 else min(wanted, most), most))


def _run_server(console: "Console", banner: str | None, allow_host: tuple[str, ...], **given: Any) -> None:
    config = user_config()
    host, token = given["host"] or config.host or "127.0.0.1", given["token"] or config.token
    port = next(each for each in (given["port"], config.port, DEFAULT_PORT) if each is not None)
    console.start()

    import asyncio

    import uvicorn

    from watchfloor.web.app import create_app
    from watchfloor.web.guard import is_loopback
    from watchfloor.web.stream import MAX_STREAMS

    _allow_open_files(2 * MAX_STREAMS)
    if not token and not is_loopback(host):
        raise BadInput(
            f"{host} is not loopback, so others could read your transcripts: set --token or WATCHFLOOR_TOKEN"
        )
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=2048
        )
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno and error.errno > 0 else explain(error)
        raise BadInput(f"cannot listen on {host} port {port}: {reason}. Choose another with --port.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    shown = "127.0.0.1" if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
    address = f"http://{shown}:{listener.getsockname()[1]}/"
    print(f"watchfloor is at {address}{' (add ?token=… once)' if token else ''} Press Ctrl+C to stop.", flush=True)
    if config.browser and not given["no_browser"]:
        import webbrowser

        # The token stays out of the browser's command line, which other users can see.
        threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
    app = create_app(
        console, hosts=[*allow_host, *([host, socket.gethostname()] if token else [])], token=token, banner=banner
    )

    class Server(uvicorn.Server):
        async def main_loop(self) -> None:
            # Uvicorn's own loop wakes ten times a second, which is a quarter of an idle console's CPU time.
            while not await self.on_tick(0):
                await asyncio.sleep(0.5)

    settings = uvicorn.Config(
        app, log_level="warning", access_log=False, ws="none", timeout_graceful_shutdown=2, server_header=False
    )
    # Uvicorn repeats the signal that stopped it. Both kinds should unwind, so that workers and folders are cleared up.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        Server(settings).run([listener])


@click.command()
@_serving
@with_console
def serve(console: "Console", **given: Any) -> None:
    """Serve the pages and the API. This is what `watchfloor` alone does."""
    _run_server(console, None, **given)


@click.command()
@_serving
def demo(**given: Any) -> None:
    """Serve a simulated team from a temporary folder. None of your own records is read."""
    from watchfloor.demo.team import BANNER, running_demo

    with running_demo() as console:
        _run_server(console, BANNER, **given)


def _card_rows(scene: Scene) -> list[tuple[Any, ...]]:
    now = instant(scene.generated_at) or 0
    children: dict[str | None, list[Card]] = {}
    ids = {card.instance_id for card in scene.cards}
    for card in sorted(scene.cards, key=lambda card: _NEED_ORDER.get(card.need or "", 3)):
        children.setdefault(card.parent if card.parent in ids else None, []).append(card)
    stack = [(card, 0) for card in reversed(children.pop(None, []))]
    rows = []
    while stack or children:
        card, depth = stack.pop() if stack else (children.popitem()[1][0], 0)
        stack += [(child, depth + 1) for child in reversed(children.pop(card.instance_id, []))]
        age = figures.duration(now - (instant(card.doing_since) or now))
        name, agent = (
            "↳ " * depth + one_line(card.display_name, 36),
            card.agent + f"@{card.machine}" * bool(card.machine),
        )
        rows.append(
            (
                name,
                agent,
                card.project,
                card.presence,
                figures.activity(card),
                age,
                card.debt or "",
                one_line(card.doing or card.task or "", 100),
            )
        )
    return rows


def _status_line(scene: Scene) -> str:
    def word(card: Card) -> str:
        if card.activity == "needs-input":
            return "waiting"
        return "failed" if card.need == "failed" else "working" if card.background else card.activity

    counts = Counter(word(card) for card in scene.cards if not card.parent or card.need)
    return (
        " · ".join(f"{counts[w]} {w}" for w in ("waiting", "failed", "working", "idle", "unknown") if counts[w])
        or "no agents"
    )


def _print_scene(scene: Scene, line: bool, as_json: bool) -> None:
    if as_json:
        print_json(scene)
    elif line:
        say(_status_line(scene))
    else:
        print_table(_CARD_HEADERS, _card_rows(scene), "No agent is live.")
        for warning in (*scene.warnings, *{card.warning for card in scene.cards if card.warning}):
            warn(warning)
    sys.stdout.flush()


@click.command()
@click.option("--watch", is_flag=True, help="Keep it current until Ctrl+C.")
@click.option("--line", is_flag=True, help="One line, for a status bar.")
@as_json
@with_console
def cards(console: "Console", watch: bool, line: bool, as_json: bool) -> None:
    """The live agents, those that need you first."""
    if not watch:
        _print_scene(console.scene(), line, as_json)
        return
    changed = threading.Event()
    console._on_change(changed.set)
    console.start()
    changed.wait(1)
    with suppress(KeyboardInterrupt):
        if line or as_json or not sys.stdout.isatty():
            while True:
                changed.clear()
                _print_scene(console.scene(), line, as_json)
                changed.wait()
        from rich.live import Live

        with Live(auto_refresh=False) as screen:
            while True:
                changed.clear()
                screen.update(table(_CARD_HEADERS, _card_rows(console.scene())), refresh=True)
                changed.wait(1)


@click.command()
@click.option(
    "--capture", type=click.File("rb"), help="A capture or a downloaded report. Default: the cards as they are now."
)
@as_json
@with_console
def audit(console: "Console", capture: IO[bytes] | None, as_json: bool) -> int:
    """Compare cards with a fresh, full read. Exits 1 on a mismatch."""
    if capture is None:
        catch_up(console)
    report = console.audit(capture.read(MAX_REPORT_BYTES + 1) if capture else None)
    if as_json:
        print_json(report)
    else:
        tally = report.summary
        say(f"{tally.checked} checked, {tally.mismatches} mismatched, {tally.unverified} unverified.")
        cells = [
            (f.display_name, f.field, f.card, f.known, f.severity, f.cause, f.explanation) for f in report.findings
        ]
        print_table(("Card", "Field", "Shown", "Known", "Severity", "Cause", "*Why"), cells)
        if reason := report.authority_read_state.reason:
            say(f"Not every source could be read: {reason}")
        for remote in report.remote:
            say(f"{remote.machine}: {remote.cards} of the cards, to be checked on that machine.")
        say(f"Not compared: {', '.join(report.not_compared)}.")
    return int(report.summary.mismatches > 0)
