"""`watchfloor hook` as an agent calls it: what it notes, and that it never gets in the agent's way."""

import json
import os
import subprocess
import sys

import pytest
from support import WATCHFLOOR, append_bytes, fingerprint

from watchfloor import HookDialect
from watchfloor.sources import dialects

STOP = {"session_id": "a", "hook_event_name": "Stop"}


def hook(payload, *options, **settings):
    """Run the hook, which must succeed in silence."""
    data = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
    done = subprocess.run([WATCHFLOOR, "hook", *options], input=data, capture_output=True, **settings)
    assert done.returncode == 0
    assert done.stdout + done.stderr == b""


def noted_state(cache):
    path = cache / "heartbeats" / "a.json"
    return json.loads(path.read_text())["state"] if path.exists() else None


@pytest.mark.parametrize("named", [True, False], ids=["named", "as the first release printed it"])
@pytest.mark.parametrize(
    ("dialect", "event", "fields", "state"),
    [
        ("claude", "Notification", {"notification_type": "idle_prompt"}, "idle"),
        ("claude", "Notification", {"notification_type": "auth_success"}, None),
        ("claude", "PermissionRequest", {"tool_name": "AskUserQuestion"}, "question"),
        ("claude", "PostToolUse", {"tool_name": "AskUserQuestion"}, "working"),
        ("claude", "SessionStart", {"source": "resume"}, "idle"),
        ("claude", "SessionStart", {"source": "compact"}, None),
        ("codex", "SessionStart", {"source": "compact"}, None),
        ("codex", "Interrupt", {}, "idle"),
        ("codex", "PermissionRequest", {"tool_name": "Bash"}, "permission"),
        ("codex", "PermissionRequest", {"tool_name": "request_user_input"}, "question"),
        ("gemini", "BeforeAgent", {}, "working"),
        ("gemini", "Notification", {"notification_type": "ToolPermission"}, "permission"),
    ],
)
def test_an_event_is_read_in_its_agents_dialect(cache, named, dialect, event, fields, state):
    options = ["--dialect", dialect] if named else []
    hook({"session_id": "a", "hook_event_name": event, **fields}, "--cache", cache, *options)
    assert noted_state(cache) == state


def test_settings_that_name_no_dialect_lose_no_events_meaning():
    default = dialects.default()
    for reference in ("claude", "codex", "gemini"):
        dialect = dialects.load(reference)
        assert dialect.states.items() <= default.states.items()
        assert dialect.notifications.items() <= default.notifications.items()


def test_a_dialect_refuses_a_state_that_no_card_knows():
    with pytest.raises(ValueError, match="'busy' is not a hook state"):
        HookDialect(settings_file="", events=["Start"], states={"Start": "busy"})


@pytest.mark.parametrize("reference", ["", *dialects.references().values()])
def test_it_imports_nothing_slow(cache, reference):
    script = "import sys; before = set(sys.modules); from watchfloor.cli import main; main(); "
    script += "print(*set(sys.modules) - before)"
    words = [sys.executable, "-c", script, "hook", "--cache", cache, "--dialect", reference]
    dialect = dialects.load(reference) if reference else dialects.default()
    event, state = next(iter(dialect.states.items()))
    payload = json.dumps({dialect.session_field: "a", "hook_event_name": event})
    imported = subprocess.run(words, input=payload, capture_output=True, text=True).stdout.split()
    assert noted_state(cache) == state
    assert {"typing", "msgspec", "click", "pathlib", "importlib.metadata"}.isdisjoint(imported)


@pytest.mark.posix("Linux's default cache folder")
def test_the_cache_is_found_as_the_other_commands_find_it(home):
    hook(STOP)
    assert noted_state(home / ".cache" / "watchfloor") == "idle"
    append_bytes(home / ".config" / "watchfloor" / "watchfloor.toml", b'cache = "~/configured"')
    hook(STOP)
    assert noted_state(home / "configured") == "idle"
    environment = os.environ | {"WATCHFLOOR_CACHE": "~/variable"}
    hook(STOP, env=environment)
    assert noted_state(home / "variable") == "idle"
    hook(STOP, "--cache=~/option", env=environment)
    assert noted_state(home / "option") == "idle"


BAD_PAYLOADS = {
    "empty": b"",
    "not UTF-8": b"\xff{",
    "not an object": b"[]",
    "deep": b"[" * 100_000,
    "id is a number": {"session_id": 1},
    "id is a path": {"session_id": "../../x", "hook_event_name": "Stop"},
    "id is long": {"session_id": "a" * 129, "hook_event_name": "Stop"},
}


@pytest.mark.parametrize("payload", BAD_PAYLOADS.values(), ids=list(BAD_PAYLOADS))
def test_whatever_it_is_given_it_is_silent_and_exits_0(tmp_path, cache, payload):
    before = fingerprint(tmp_path)
    hook(payload, "--cache", cache, "--wrong", "--cache")
    assert fingerprint(tmp_path) == before


@pytest.mark.parametrize("reference", ["absent", "uninstalled_plug_in:DIALECT", "json:loads"])
def test_a_dialect_that_is_gone_or_wrong_notes_nothing(cache, reference):
    hook(STOP, "--cache", cache, "--dialect", reference)
    assert not cache.exists()


def test_an_unwritable_cache_holds_nobody_up():
    hook(STOP, "--cache", "/dev/null/cache")


@pytest.mark.posix("an alarm")
def test_an_open_pipe_holds_nobody_up():
    with subprocess.Popen([WATCHFLOOR, "hook"], stdin=subprocess.PIPE) as process:
        assert process.wait(30) == 0
