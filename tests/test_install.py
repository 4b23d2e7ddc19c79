"""Installed outside the checkout, with only its declared dependencies."""

import json
import shutil
import subprocess
import sys
import tomllib

import pytest
from support import PROJECT, WATCHFLOOR, Served, one_turn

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


@pytest.fixture(scope="module")
def with_lowest_dependencies(targets, tmp_path_factory):
    """The wheel and its extras, with each dependency that it names at the lowest version that it allows."""
    project = tomllib.loads((PROJECT / "pyproject.toml").read_text("utf-8"))["project"]
    extras = {name: needs for name, needs in project["optional-dependencies"].items() if name != "dev"}
    requirements = [*project["dependencies"], *(need for needs in extras.values() for need in needs)]
    assert all(">=" in requirement for requirement in requirements)
    lowest = [requirement.replace(">=", "==", 1) for requirement in requirements]

    _, given = targets
    programs = tmp_path_factory.mktemp("lowest") / "bin"
    subprocess.run([sys.executable, "-m", "venv", programs.parent], check=True)
    wheel = f"{given['wheel']}[{','.join(extras)}]"
    subprocess.run([programs / "pip", "install", "--quiet", wheel, *lowest], check=True)
    return programs / "watchfloor"


def test_it_reads_the_corpus_with_its_lowest_dependencies(with_lowest_dependencies, corpus, home):
    for specimen in sorted(corpus.glob("*/*/home")):
        shutil.copytree(specimen, home, dirs_exist_ok=True)

    def printed(program, *words):
        return subprocess.check_output([program, *words, "--home", home, "--cache", home / program.parts[-3]])

    for words, found in [(["sessions", "--limit", "500"], "rows"), (["search", "tests"], "hits")]:
        lowest, newest = (
            json.loads(printed(each, *words, "--json")) for each in (with_lowest_dependencies, WATCHFLOOR)
        )
        assert len(lowest[found]) == len(newest[found]) > 10
        assert printed(with_lowest_dependencies, *words)

    with Served("serve", "--home", home, program=[with_lowest_dependencies]) as server:
        row = server.ready("search_ready").get("sessions")["rows"][0]
        pages = ["", "sessions", "usage", "digest", "search?q=tests", "static/pages/floor.js", "api/openapi.json"]
        session = f"id={row['id']}&source={row['source']}"
        for path in [*pages, f"session?{session}", f"session?{session}&view=transcript"]:
            assert server.http.get(path).status_code == 200, path
        assert "cards" in next(server.scenes())
