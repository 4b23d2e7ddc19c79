"""The options of notifications, and the command that tries them."""

import os
import re
import shutil
import signal
from pathlib import Path
from typing import get_args

import click
from msgspec.structs import replace

from watchfloor.cli.options import as_json, option, stacked
from watchfloor.cli.output import print_json, say
from watchfloor.cli.places import cache_folder, config_folder, user_config
from watchfloor.config import FILE_NAME, LONGEST_NOTIFY_AFTER, Notify
from watchfloor.model.cards import Attention
from watchfloor.model.errors import BadInput
from watchfloor.system.shell import split_command

_REASONS = get_args(Attention)
_SHELL_OPERATOR = re.compile(r"\|\|?|&&?|;|<|\d?>[>&]?\S*")


def _checked_seconds(context: click.Context, parameter: click.Parameter, seconds: float | None) -> float | None:
    # click.FloatRange lets `nan` through.
    if seconds is None or 0 <= seconds <= LONGEST_NOTIFY_AFTER:
        return seconds
    raise click.BadParameter(f"{seconds:g} is not between 0 and {LONGEST_NOTIFY_AFTER}.")


def _checked_reasons(context: click.Context, parameter: click.Parameter, text: str | None) -> list[str] | None:
    if text is None:
        return None
    reasons = text.replace(",", " ").split()
    for reason in reasons:
        if reason not in _REASONS:
            raise click.BadParameter(f"{reason!r} is not one of {', '.join(_REASONS)}.")
    return reasons


_command_option = option(
    "--notify-command", metavar="PROGRAM", help="Run this for each lasting wait, with the card on standard input."
)
notify_options = stacked(
    _command_option,
    option(
        "--notify-after",
        type=float,
        metavar="SECONDS",
        callback=_checked_seconds,
        help=f"How long a wait lasts before it notifies. Default: {Notify().after:g}.",
    ),
    option(
        "--notify-on",
        metavar="REASONS",
        callback=_checked_reasons,
        help=f"Which waits notify, with commas between. Default: {','.join(_REASONS)}.",
    ),
)


@click.command()
@click.option("--test", "sends", is_flag=True, help="Send a test through each notifier.")
@_command_option
@option("--cache", type=click.Path(readable=False, path_type=Path), help="That of the server, whose notices it clears.")
@as_json
def notify(sends: bool, notify_command: str | None, cache: Path | None, as_json: bool) -> int:
    """Check the notifiers that `serve` would use. It exits with 1 if any fails."""
    from watchfloor.notify.store import Store
    from watchfloor.notify.trial import try_notifiers

    config = user_config()
    settings = notify_settings(config.notify, notify_command)
    if not settings.has_notifiers():
        raise BadInput(f"no notifier is set: give --notify-command, or [notify] in {config_folder() / FILE_NAME}")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    results = try_notifiers(settings, Store(cache_folder(cache, config).expanduser()), sends)
    if as_json:
        print_json({"notifiers": results})
    else:
        success = "sent" if sends else "ready; --test sends a test"
        for result in results:
            outcome = f"failed: {result.error}" if result.error else success
            say(f"{result.notifier}: {outcome}")
    return 1 if any(result.error for result in results) else 0


def notify_settings(
    configured: Notify, command: str | None, after: float | None = None, on: list[str] | None = None
) -> Notify:
    """The config's settings, with each flag that was given in place of its key, and the command as a list of words."""
    if command is None:
        words = command_words(configured.command, config_folder())
    else:
        words = command_words(command, Path.cwd())
    settings = replace(configured, command=words)
    if after is not None:
        settings = replace(settings, after=after)
    if on is not None:
        settings = replace(settings, on=on)
    return settings


def command_words(command: str | list[str], folder: Path) -> list[str]:
    """The program and its arguments, or none for an empty command. A relative path starts at `folder`."""
    words = command if isinstance(command, list) else _split(command.strip(), folder)
    if not words:
        return []
    program, *arguments = words
    return [_located(program, folder), *arguments]


def _split(command: str, folder: Path) -> list[str]:
    # The path of a program needs no quotes, even with spaces in it.
    if os.path.isfile(_located(command, folder)):
        return [command]
    try:
        words = split_command(command)
    except ValueError:
        raise BadInput("the notify command has a quote that is not closed, or ends in a backslash") from None
    for word in words:
        if _SHELL_OPERATOR.fullmatch(word):
            raise BadInput(f"the notify command has {word!r}, but no shell runs it; write it as sh -c '…'")
    return [os.path.expanduser(word) for word in words]


def _located(program: str, folder: Path) -> str:
    """A full path where there is one, so that a program is the same notifier however it was named."""
    # As in `$HOME/bin/tell`. Further on in a path, a `$` is part of a name.
    if program.startswith(("$", "%")):
        program = os.path.expandvars(program)
    expanded = os.path.expanduser(program)
    if os.path.dirname(expanded):
        return os.path.abspath(folder / expanded)
    found = shutil.which(expanded)
    return os.path.abspath(found) if found else expanded
