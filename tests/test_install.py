"""Installed outside the checkout, with only its declared dependencies."""

import shutil
import subprocess
import sys

import pytest
from support import PROJECT, Served, one_turn

from watchfloor.demo.transcripts import ClaudeWriter


@pytest.fixture(scope="module")
def targets(tmp_path_factory):
    """What pip is given for each way of installing, and an empty environment. Made with pip's real settings."""
    folder = tmp_path_factory.mktemp("install")
    clone = folder / "clone"
    shutil.copytree(PROJECT / "src", clone / "src", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(PROJECT / name, clone)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.test", "-C", clone]
    for step in (["init", "-q"], ["add", "."], ["commit", "-qm", "Copy"]):
        subprocess.run([*git, *step], check=True)
    subprocess.run(
        [sys.executable, "-m", "build", "--wheel", "--outdir", folder, clone], check=True, capture_output=True
    )
    subprocess.run([sys.executable, "-m", "venv", folder / "venv"], check=True)
    return folder / "venv" / "bin", {"wheel": next(folder.glob("*.whl")), "git": f"git+{clone.as_uri()}"}


@pytest.fixture(scope="module", params=["wheel", "git"])
def program(request, targets):
    programs, given = targets
    subprocess.run([programs / "pip", "uninstall", "--quiet", "--yes", "watchfloor"], check=True)
    subprocess.run([programs / "pip", "install", "--quiet", given[request.param]], check=True)
    return programs / "watchfloor"


def test_it_serves_its_pages(program, home):
    agent = one_turn(ClaudeWriter(home))
    with Served("serve", "--home", home, program=[program]) as server:
        assert "Fix the cart" in server.ready().http.get("overview").text
        for path in (
            "",
            f"session?id={agent.id}",
            "usage",
            "static/style.css",
            "static/pages/floor.js",
            "api/openapi.json",
        ):
            assert server.http.get(path).status_code == 200
        assert next(server.scenes())["cards"]
    assert list(program.parent.parent.glob("lib/*/site-packages/watchfloor/team/migrations/001.sql"))
