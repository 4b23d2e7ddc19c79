import json
import stat
import subprocess
import sys

import pytest
from support import one_turn
from writers import WRITERS

from watchfloor.demo.ledgers import HarneryWriter, MilpaWriter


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


def test_a_bearer_token_works_for_programs(serve):
    assert serve("--token", "abc").http.get("api/status", headers={"Authorization": "Bearer abc"}).status_code == 200


def test_the_index_is_readable_by_its_owner_only(console, agent, cache):
    console.timeline(one_turn(agent).id)
    assert {stat.S_IMODE(path.stat().st_mode) & 0o077 for path in (cache, *cache.iterdir())} == {0}


FULL_RUN = """
import json, os, sys
home, root, own = sys.argv[1:]
sys.dont_write_bytecode, seen = True, []
def watch(event, arguments):
    if event == "open" and not isinstance(arguments[0], int):
        writes = arguments[2] & (os.O_WRONLY | os.O_RDWR | os.O_CREAT)
        seen.append(["write" if writes else "read", os.fsdecode(arguments[0])])
    elif event in ("os.mkdir", "os.rename", "os.remove", "os.chmod", "os.utime", "sqlite3.connect"):
        seen.append(["read" if "mode=ro" in str(arguments[0]) else "write", str(arguments[0])])
    elif event.startswith(("socket.connect", "socket.send", "socket.get", "subprocess.", "os.sys", "fcntl.")):
        seen.append(["reach", event])
from starlette.testclient import TestClient
sys.addaudithook(watch)
from watchfloor import Console, create_app
with Console(home, root, cache=own + "/cache", data=own + "/data") as console:
    console.index(), console.archive()
    client = TestClient(create_app(console))
    for page in ("", "overview", "sessions", "debt", "evidence", "usage", "search?q=cart", "sources"):
        assert client.get("/" + page).status_code == 200
    for row in console.sessions().rows:
        assert client.get("/session", params={"id": row.id}).status_code == 200
        assert client.get("/api/export", params={"session": row.id, "format": "html"}).status_code == 200
    assert console.audit().summary.checked == 6
print(json.dumps(seen))
"""


def test_a_full_run_opens_no_key_writes_only_its_own_folders_and_connects_nowhere(home, root, tmp_path):
    agents = {kind: one_turn(writer(home)) for kind, writer in WRITERS.items()}
    agents["claude-code"].register("idle")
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
    done = subprocess.run(
        [sys.executable, "-c", FULL_RUN, home, root, tmp_path / "own"], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    seen = {tuple(entry) for entry in json.loads(done.stdout)}
    assert ("read", str(agents["codex"].path)) in seen
    assert not {path for _, path in seen if path in map(str, secrets) or path.endswith("/environ")}
    assert not {entry for entry in seen if entry[0] != "read" and not entry[1].startswith(str(tmp_path / "own"))}
