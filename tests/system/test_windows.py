"""The faults of Windows. These tests run on every system, and `scripts/test-wine` runs them on Windows' Python."""

import mimetypes

from watchfloor.demo.transcripts import ClaudeWriter


def test_every_static_file_has_its_type_whatever_the_registry_says(client, monkeypatch):
    from watchfloor.render.templates import STATIC

    mimetypes.init()
    files = {path.suffix: path.relative_to(STATIC).as_posix() for path in STATIC.rglob("*.*")}
    for suffix in files:
        monkeypatch.setitem(mimetypes.types_map, suffix, "text/plain")
    types = {
        suffix: client.get(f"/static/{file}").headers["content-type"].split(";")[0] for suffix, file in files.items()
    }
    assert types == {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}


def test_the_floor_says_who_waits_before_any_script_has_run(client, home):
    agent = ClaudeWriter(home)
    agent.prompt("Go")
    agent.call("AskUserQuestion", questions=[{"question": "Which database?"}])
    page = client.get("/").text
    assert "Needs you (1)" in page
    assert " hidden>Nobody is waiting" in page
