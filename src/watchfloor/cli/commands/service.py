"""`watchfloor service`: `serve`, with the options and variables of this call, as a file that starts it at login."""

import getpass
import os
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from watchfloor.cli.commands.notify import command_words
from watchfloor.cli.commands.serve import require_token_beyond_loopback, serve
from watchfloor.cli.output import warn
from watchfloor.cli.places import config_folder, nearest_root, user_config
from watchfloor.config import FILE_NAME, Config
from watchfloor.model.errors import BadInput
from watchfloor.system.programs import SERVICE_MANAGER
from watchfloor.system.shell import join_command

if TYPE_CHECKING:
    from watchfloor.autostart.job import Job, Printout

_SYSTEMS = ("systemd", "launchd", "windows")
_NOT_FOR_A_SERVICE = ("now", "no_browser")
_SERVE_OPTIONS = [parameter for parameter in serve.params if parameter.name not in _NOT_FOR_A_SERVICE]
_OWN_FOLDER_VARIABLES = ("XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME")


@click.command(params=list(_SERVE_OPTIONS))
@click.option("--system", type=click.Choice(_SYSTEMS), default=SERVICE_MANAGER, help="Default: this machine's.")
@click.option("--no-browser", is_flag=True, hidden=True, expose_value=False)
def service(system: str, **given: Any) -> None:
    """Print the file that keeps `serve` running from login, with these options. It installs nothing."""
    from watchfloor.autostart import launchd, systemd, windows

    config = user_config()
    require_token_beyond_loopback(given["host"] or config.host, given["token"] or config.token)
    job = _job(given, config)
    printout = {"systemd": systemd, "launchd": launchd, "windows": windows}[system].printout(job)
    sys.stdout.buffer.write(printout.text.encode())
    sys.stdout.flush()

    print(_instructions(printout, job), file=sys.stderr)
    for note in (*printout.notes, *_notes(job, system)):
        warn(note)


def _job(given: Mapping[str, Any], config: Config) -> "Job":
    from watchfloor.autostart.job import Job

    # It may run in a project. Without -P, a `json.py` there would be imported in place of Python's own.
    arguments = ["-P", "-m", "watchfloor", "serve", "--no-browser"]
    secrets = {}
    for flag, value in _options(given):
        if _is_secret(flag, value):
            secrets[flag] = value
        else:
            arguments += [flag, value]
    job = Job(
        python=sys.executable,
        arguments=arguments,
        variables=_variables(given, config),
        secrets=secrets,
        folder=str(_folder(given, config)),
        home=str(Path.home()),
        user=_user(),
    )
    texts = (job.python, job.folder, job.home, *arguments, *job.environment().values())
    if not all(map(_can_be_written, texts)):
        raise BadInput("a path, option or variable has a line break, a control character or bytes that are not UTF-8")
    return job


def _options(given: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    """Each flag and value that was given, by itself or by its variable, in a form that holds in any folder."""
    for parameter in _SERVE_OPTIONS:
        found = given[parameter.name or ""]
        values = found if parameter.multiple else [found]
        for value in values:
            if value is not None:
                yield parameter.opts[0], _as_argument(parameter, value)


def _as_argument(parameter: click.Parameter, value: Any) -> str:
    if isinstance(value, Path):
        path = os.path.abspath(value.expanduser())
        # `serve` would stop at this, where nobody sees it.
        if parameter.name in ("home", "root") and not os.path.isdir(path):
            raise BadInput(f"{value}: no such folder")
        return path
    if parameter.name == "notify_command":
        return join_command(command_words(value, Path.cwd()))
    if isinstance(value, list):
        return ",".join(value)
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def _is_secret(flag: str, value: str) -> bool:
    from watchfloor.rules.text.secrets import mask

    if flag == "--token":
        return True
    if flag == "--team":
        return "password" in value or ":" in value.partition("://")[2].rpartition("@")[0]
    if flag == "--notify-command":
        # The address in `curl -d @- https://ntfy.sh/TOPIC` is all that guards the topic.
        return "://" in value or mask(value) != value
    return False


def _variables(given: Mapping[str, Any], config: Config) -> dict[str, str]:
    """Those that `serve` would go by. A service does not get what a shell's start-up files set."""
    from watchfloor.sources.registry import agent_variables

    folder_names = list(_OWN_FOLDER_VARIABLES)
    if not (given["home"] or config.home):
        folder_names += agent_variables()
    variables = {name: _full_path(name) for name in folder_names if os.environ.get(name)}

    search_names = ["PYTHONPATH"]
    if given["notify_command"] or config.notify.command:
        search_names.append("PATH")
    return variables | {name: os.environ[name] for name in search_names if os.environ.get(name)}


def _full_path(variable: str) -> str:
    value = os.environ[variable]
    if variable == "OPENCODE_DB":  # A relative one starts at OpenCode's own folder.
        return value
    return os.path.abspath(os.path.expanduser(value))


def _folder(given: Mapping[str, Any], config: Config) -> Path:
    """The current folder only if `serve` needs it, since a service cannot start once its folder is gone."""
    if given["event_store"] or config.event_store:
        return Path.cwd()
    if given["root"] or config.root:
        return Path.home()
    return next(iter(nearest_root()), Path.home())


def _user() -> str:
    try:
        name = getpass.getuser()
    except (KeyError, OSError):  # A container may run under a number that has no name.
        name = Path.home().name
    domain = os.environ.get("USERDOMAIN")
    return f"{domain}\\{name}" if domain else name


def _can_be_written(text: str) -> bool:
    """Python keeps bytes that are not UTF-8 as lone surrogates."""
    return not any(character < " " or "\ud800" <= character <= "\udfff" for character in text)


def _same_call(job: "Job") -> str:
    if job.secrets:  # The steps get pasted into notes and bug reports.
        return "watchfloor service [the same options]"
    return join_command(["watchfloor", *sys.argv[1:]])


def _instructions(printout: "Printout", job: "Job") -> str:
    steps = [*printout.before, f"{_same_call(job)} > {printout.path}", *printout.install]
    lines = ["", "Nothing was installed. To install it and start it:", *(f"  {step}" for step in steps)]
    if printout.log:
        lines += ["To read its log:", f"  {printout.log}"]
    lines += ["To remove it:", f"  {printout.remove}"]
    return "\n".join(lines)


def _notes(job: "Job", system: str) -> Iterator[str]:
    if job.secrets:
        yield (
            f"The file holds a secret, the value of {' and '.join(job.secrets)}. Keep it readable by you alone, or"
            f" leave that out and set it in {config_folder() / FILE_NAME}."
        )
    if job.folder != job.home:
        yield f"It runs in {job.folder}, for the app there. Print it from another folder to leave that out."
    if system != SERVICE_MANAGER:
        yield "Its paths are this machine's. Correct them, or print it on the machine that it is for."
