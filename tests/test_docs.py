"""The docs' examples run, and the docs keep up with the product."""

import json
import os
import re
import runpy
import shlex
import subprocess
import sys

import pytest
from starlette.testclient import TestClient
from support import FAILING, PROJECT, append_bytes, one_turn

import watchfloor
from watchfloor.cli.program import program
from watchfloor.demo.transcripts import ClaudeWriter

PAGES = [PROJECT / "README.md", *sorted((PROJECT / "docs").rglob("*.md"))]
BLOCKS = [
    block
    for page in PAGES
    for block in re.findall(r"^```(\w+) ?(\S*)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)
]
FILES = {name: text for _, name, text in BLOCKS if name}
REFERENCE = (PROJECT / "docs" / "reference.md").read_text("utf-8")


def save(folder, *names):
    for name in names:
        (folder / name).write_text(FILES[name])
    return folder / names[0]


def test_the_ten_line_agent_gets_a_card_a_timeline_evidence_and_debt(console, root):
    assert len(list(filter(None, FILES["agent.py"].splitlines()))) == 10
    subprocess.run([sys.executable, save(root, "agent.py")], cwd=root, check=True)
    (card,) = console.scene().cards
    assert (card.task, card.activity, card.debt) == ("Rebuild the price list", "working", 1)
    assert [row.kind for row in console.timeline(card.instance_id).events] == ["opened", "evidence", "debt"]
    assert console.evidence().rows[0].reference == "tests/test_prices.py"


def test_the_host_app_and_its_store_work_mounted_and_from_the_command_line(home, run):
    host = runpy.run_path(str(save(home, "host.py")))
    with host["console"]:
        assert "From the host" in TestClient(host["app"]).get("/agents/overview").text
    assert "From the host" in run("sessions", "--event-store", "host:Events").stdout


def test_the_library_example_lists_debt(home, capsys):
    one_turn(ClaudeWriter(home), output=FAILING, reply="No.")
    runpy.run_path(str(save(home, "library.py")))
    assert capsys.readouterr().out == "Fix the cart done ['failing_check']\n"


def test_the_config_examples_load_and_one_has_every_key(home):
    for _, name, text in (block for block in BLOCKS if block[0] == "toml" and block[1] != "pyproject.toml"):
        (home / "example.toml").write_text(text)
        config = watchfloor.load_config(home / "example.toml")
        assert config.user_checks() or config.folders or config.notify.addresses or config.prices or config.team, name
    assert all(
        re.search(rf"^\[?{key}\b", FILES["watchfloor.toml"], re.M) for key in watchfloor.Config.__struct_fields__
    )


def test_the_command_examples_are_valid():
    lines = [line for language, _, text in BLOCKS if language == "sh" for line in text.splitlines()]
    calls = [
        words[1:] for line in lines if (words := shlex.split(line, comments=True))[0] in ("watchfloor", "scripts/run")
    ]
    assert any(calls)
    for name, *arguments in filter(None, calls):
        program.all_commands()[name].make_context(name, arguments)


def test_every_command_option_route_and_public_name_is_documented(client):
    options = {
        option.opts[0]
        for command in program.all_commands().values()
        for option in command.params
        if option.opts[0][0] == "-"
    }
    routes = {route.path for route in client.app.routes if route.path.startswith("/api/")}
    methods = {name for name in vars(watchfloor.Console) if not name.startswith("_")}
    for name in {*program.all_commands(), *options, *routes, *methods, *watchfloor.__all__}:
        assert re.search(rf"`(--)?{re.escape(name.removeprefix('--'))}[`(]", REFERENCE), name
    assert all(getattr(watchfloor, name) for name in watchfloor.__all__)


def test_every_helper_of_the_kit_is_documented():
    guide = (PROJECT / "docs" / "plugins.md").read_text("utf-8")
    assert [name for name in watchfloor.kit.__all__ if f"`{name}`" not in guide] == []


def test_every_source_file_that_the_docs_name_exists():
    files = [path.as_posix() for folder in ("src", "tests", "scripts") for path in (PROJECT / folder).rglob("*")]
    named = {path for page in PAGES for path in re.findall(r"`([\w/]+/\w+\.(?:py|sql|html))`", page.read_text("utf-8"))}
    assert len(named) > 30
    examples = {path for path in named if "toy" in path}
    assert [path for path in named - examples if not any(file.endswith(f"/{path}") for file in files)] == []


def test_every_link_leads_somewhere():
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!https)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
            target = page.parent / path if path else page
            assert target.exists(), path
            headings = re.findall(r"^#+ (.+)", target.read_text("utf-8"), re.M) if anchor else [""]
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


@pytest.fixture(scope="module")
def plugin(tmp_path_factory):
    """The docs' example, installed into a folder of its own."""
    source, site = tmp_path_factory.mktemp("tiny"), tmp_path_factory.mktemp("site")
    save(source, "tiny_source.py", "pyproject.toml")
    subprocess.run([sys.executable, "-m", "pip", "install", "--quiet", "--target", site, source], check=True)
    return site


def test_the_example_plug_in_keeps_the_contract_and_appears_on_the_floor(plugin, home, serve):
    append_bytes(home / "samples" / ".tiny" / "first.jsonl", FILES["sample.jsonl"].encode())
    environment = os.environ | {"PYTHONPATH": str(plugin)}
    subprocess.run([sys.executable, "-m", "pytest", "-q", save(home, "test_tiny.py")], env=environment, check=True)
    server = serve("--home", home / "samples", "--now", "2026-12-25T12:00:10Z", env=environment).ready()
    (card,) = server.get("scene")["cards"]
    assert (card["agent"], card["debt"]) == ("tiny", 2) and "Run the tests" in server.http.get("").text
    assert server.get("claims", session="first")["turns"][0]["claims"][0]["verdict"] == "contradicted"


@pytest.mark.parametrize(
    "flaw",
    [
        "import absent_module\n",
        "raise SystemExit\n",
        "Tiny.feeds = lambda *_: 1 / 0\n",
        "TinyReader.parse = lambda *_: {}['x']\n",
    ],
)
def test_a_broken_plug_in_is_an_error_on_its_own_source(plugin, home, root, run, flaw):
    (root / "tiny_source.py").write_text(FILES["tiny_source.py"] + flaw)
    append_bytes(home / ".tiny" / "first.jsonl", FILES["sample.jsonl"].encode())
    one_turn(ClaudeWriter(home))
    done = run("status", "--json", env=os.environ | {"PYTHONPATH": f"{root}{os.pathsep}{plugin}"})
    sources = {source["kind"]: source for source in json.loads(done.stdout)["sources"]}
    assert "watchfloor-tiny" in sources["tiny"]["error"] and sources["claude-code"]["sessions"] == 1


def test_the_contract_check_can_fail(home):
    class Forgetful(watchfloor.Reader):
        seen: int = 0

        def parse(self, line):
            self.seen += 1
            return [watchfloor.Event("prompt", text=str(self.seen))]

    source = type("Source", (watchfloor.FileSource,), {"kind": "x", "label": "X", "folder": ".x", "reader": Forgetful})
    append_bytes(home / ".x" / "a.jsonl", b"{}\n{}\n")
    with pytest.raises(AssertionError, match="not found again"):
        watchfloor.check_source(source, home)
