"""The promises about what watchfloor opens, writes and connects to."""

import json
import os
import stat

from support import one_turn, ticking
from writers import EVERY_WRITER, WRITERS

from watchfloor.demo.ledgers import HarneryWriter, MilpaWriter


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

LOGINS = """
    .config/opencode/service.json .local/state/opencode/service.json
    .copilot/config.json .copilot/mcp-config.json .copilot/mcp-oauth-config/a.jsonl .copilot/ide/a.lock
    .copilot/logs/a.jsonl .copilot/session-store.db
    .pi/agent/auth.json .pi/agent/models.json .pi/agent/mcp-auth.json .pi/agent/settings.json
    .qwen/oauth_creds.json .qwen/mcp-oauth-tokens.json .qwen/.env .qwen/settings.json .qwen/sessions/1.key
    .cursor/auth.json .cursor/cli-config.json .cursor/mcp.json .cursor/projects/work-shop/mcp-auth.json
    .config/cursor/auth.json .config/Cursor/User/globalStorage/state.vscdb
""".split()


def test_a_full_run_opens_no_key_writes_only_its_own_folders_and_connects_nowhere(
    home, root, cache, tmp_path, run, serve
):
    agents = {kind: one_turn(writer(home)) for kind, writer in EVERY_WRITER.items()}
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
    secrets += [home / name for name in LOGINS]
    for path in secrets:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("{}")
    (tmp_path / "sitecustomize.py").write_text(SITECUSTOMIZE)
    log, data = tmp_path / "seen", tmp_path / "data"
    hooked = os.environ | {"PYTHONPATH": str(tmp_path), "SEEN": str(log), "XDG_DATA_HOME": str(data)}
    served = serve("--root", root, env=hooked).ready("search_ready")
    for page in ("", "overview", "sessions", "debt", "flags", "evidence", "usage", "search?q=cart", "sources"):
        assert served.http.get(page).status_code == 200
    for row in served.get("sessions")["rows"]:
        assert served.http.get("session", params={"id": row["id"]}).status_code == 200
        assert served.http.get("api/export", params={"session": row["id"], "format": "json"}).status_code == 200
    assert (
        json.loads(run("audit", "--root", root, "--json", env=hooked).stdout)["summary"]["checked"] == len(agents) + 2
    )
    assert run("archive", env=hooked).returncode == 0
    entries = [json.loads(line) for line in log.read_text().splitlines()]
    seen = {(action, what) for _, action, what in entries}
    assert len({pid for pid, *_ in entries}) > 3 and ("read", str(agents["codex"].path)) in seen
    assert not {path for _, path in seen if any(str(secret) in path for secret in secrets) or path.endswith("/environ")}
    beyond = {
        (action, what) for action, what in seen if action != "read" and not what.startswith((str(cache), str(data)))
    }
    assert beyond == {("start", "watchfloor.index.write.worker_process")}
