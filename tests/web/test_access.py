import json
import os
import stat
import subprocess
from hashlib import sha256

import pytest
from starlette.testclient import TestClient
from support import one_turn, ticking
from writers import WRITERS

from watchfloor import create_app
from watchfloor.demo.ledgers import HarneryWriter, MilpaWriter
from watchfloor.web import guard


@pytest.mark.field_report(30, 31)
@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "evil.example"},
        {"Host": "localhost.evil.example:80"},
        {"Origin": "https://evil.example"},
        {"Origin": "null"},
    ],
)
def test_a_foreign_host_or_origin_is_refused_on_every_route(client, headers):
    for route in client.app.routes:
        reply = client.request("POST" if "audit" in route.path else "GET", route.path or "/", headers=headers)
        assert reply.status_code == 403 and "access-control-allow-origin" not in reply.headers


def test_every_page_has_a_strict_content_policy(client):
    policy = client.get("/").headers["content-security-policy"]
    assert policy.startswith("default-src 'none'") and "unsafe" not in policy


@pytest.mark.field_report(30)
def test_any_address_but_loopback_needs_a_token(run):
    refused = run("serve", "--host", "0.0.0.0", "--no-browser")
    assert refused.returncode == 2 and "--token" in refused.stderr


def test_a_token_is_required_everywhere_and_never_printed(serve):
    served = serve("--token", "s3crét", stderr=subprocess.STDOUT)
    for route in ("", "api/status", "api/stream", "static/style.css", "?token=wrong"):
        assert served.http.get(route).status_code == 401
    entered = served.http.get("sessions", params={"token": "s3crét", "state": "done"})
    assert (entered.headers["location"], "HttpOnly" in entered.headers["set-cookie"]) == ("/sessions?state=done", True)
    assert served.http.get("api/status").status_code == 200
    served.process.terminate()
    assert "s3cr" not in served.process.stdout.read()


def test_a_token_is_compared_in_constant_time_as_digests_of_one_length(console, monkeypatch):
    compared = []
    monkeypatch.setattr(guard, "compare_digest", lambda *pair: compared.append(pair))
    client = TestClient(create_app(console, token="abc"), cookies={"watchfloor_access": sha256(b"abc").hexdigest()})
    # The right token by all three ways, and only the stand-in's answer keeps it out.
    assert client.get("/api/status?token=abc", headers={"Authorization": "Bearer abc"}).status_code == 401
    assert [(given == secret, len(given)) for given, secret in compared] == [(True, 64)] * 3


def test_a_bearer_token_works_for_programs(serve):
    assert serve("--token", "abc").http.get("api/status", headers={"Authorization": "Bearer abc"}).status_code == 200


def test_the_index_is_readable_by_its_owner_only(console, agent, cache):
    console.timeline(one_turn(agent).id)
    assert {stat.S_IMODE(path.stat().st_mode) & 0o077 for path in (cache, *cache.iterdir())} == {0}


# Python runs a module of this name at every start, so the hook is in the workers too.
SITECUSTOMIZE = """
import json, os, sys
sys.dont_write_bytecode, log = True, os.open(os.environ["SEEN"], os.O_WRONLY | os.O_APPEND | os.O_CREAT)
def note(*entry):
    os.write(log, (json.dumps([os.getpid(), *entry]) + "\\n").encode())
def watch(event, arguments):
    if event == "open" and not isinstance(arguments[0], int):
        note("write" if arguments[2] & (os.O_WRONLY | os.O_RDWR | os.O_CREAT) else "read", os.fsdecode(arguments[0]))
    elif event in ("os.mkdir", "os.rename", "os.remove", "os.chmod", "os.utime", "sqlite3.connect"):
        note("read" if "mode=ro" in str(arguments[0]) else "write", str(arguments[0]))
    elif event == "subprocess.Popen":
        note("start", arguments[1][-1])
    elif event.startswith(("socket.connect", "socket.send", "socket.get", "os.sys", "os.exec", "fcntl.")):
        note("reach", event)
sys.addaudithook(watch)
"""


def test_a_full_run_opens_no_key_writes_only_its_own_folders_and_connects_nowhere(
    home, root, cache, tmp_path, run, serve
):
    agents = {kind: one_turn(writer(home)) for kind, writer in WRITERS.items()}
    agents["claude-code"].register("idle")
    for _ in range(2):
        one_turn(WRITERS["codex"](home, clock=ticking()), output="x" * (13 << 20))  # Enough to call for a worker.
    MilpaWriter(root).write("m", "started")
    HarneryWriter(root).start("h", "Reviewer")
    secrets = [
        home / name
        for name in (".claude/sessions/1.key", ".claude/.credentials.json", ".codex/auth.json", ".codex/config.toml")
    ]
    secrets += [
        home / ".codex/state_5.sqlite",
        home / ".gemini/oauth_creds.json",
        home / ".local/share/opencode/auth.json",
        root / ".harnery/private/key.json",
    ]
    for path in secrets:
        path.parent.mkdir(exist_ok=True)
        path.write_text("{}")
    (tmp_path / "sitecustomize.py").write_text(SITECUSTOMIZE)
    log, data = tmp_path / "seen", tmp_path / "data"
    hooked = os.environ | {"PYTHONPATH": str(tmp_path), "SEEN": str(log), "XDG_DATA_HOME": str(data)}
    served = serve("--root", root, env=hooked).ready("search_ready")
    for page in ("", "overview", "sessions", "debt", "evidence", "usage", "search?q=cart", "sources"):
        assert served.http.get(page).status_code == 200
    for row in served.get("sessions")["rows"]:
        assert served.http.get("session", params={"id": row["id"]}).status_code == 200
        assert served.http.get("api/export", params={"session": row["id"], "format": "json"}).status_code == 200
    assert json.loads(run("audit", "--root", root, "--json", env=hooked).stdout)["summary"]["checked"] == 6
    assert run("archive", env=hooked).returncode == 0
    entries = [json.loads(line) for line in log.read_text().splitlines()]
    seen = {(action, what) for _, action, what in entries}
    assert len({pid for pid, *_ in entries}) > 3 and ("read", str(agents["codex"].path)) in seen
    assert not {path for _, path in seen if path in map(str, secrets) or path.endswith("/environ")}
    beyond = {
        (action, what) for action, what in seen if action != "read" and not what.startswith((str(cache), str(data)))
    }
    assert beyond == {("start", "watchfloor.index.write.workers")}
