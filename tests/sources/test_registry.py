"""How plug-ins are found, and what their sources are told about their package."""

import ast
import subprocess
import sys

import pytest
from distributions import install
from support import PROJECT, append_bytes

import watchfloor
from watchfloor import FileSource, Places, Unavailable
from watchfloor.sources.base import full_version
from watchfloor.sources.registry import BUILT_IN, locate


class Toy(FileSource):
    kind = "toy"
    label = "Toy"
    folder = ".toy"


class Nameless(Toy):
    label = ""


@pytest.fixture
def locate_plug_in(tmp_path, monkeypatch, home):
    def locate_plug_in(source=Toy, release="1.0"):
        install(tmp_path / "site", {"watchfloor.sources": {"toy": f"{__name__}:{source.__name__}"}}, release)
        monkeypatch.syspath_prepend(tmp_path / "site")
        (found,) = [each for each in locate(Places(home)) if each.kind not in BUILT_IN]
        return found

    return locate_plug_in


def test_a_plug_ins_source_knows_its_package(locate_plug_in):
    assert locate_plug_in().package == "watchfloor-toy"


def test_a_new_release_or_a_new_version_of_its_own_changes_a_plug_ins_version(locate_plug_in, monkeypatch):
    first = full_version(locate_plug_in())
    assert full_version(locate_plug_in()) == first
    assert full_version(locate_plug_in(release="1.1")) != first
    monkeypatch.setattr(Toy, "version", "2")
    second = full_version(locate_plug_in())
    assert second != first
    assert full_version(locate_plug_in(release="1.1")) != second


def test_a_source_without_a_label_is_replaced_by_its_error(locate_plug_in):
    stand_in = locate_plug_in(Nameless)
    assert stand_in.kind == "toy"
    with pytest.raises(Unavailable, match="must return sources with a kind, a label and a location"):
        stand_in.feeds([])


@pytest.mark.parametrize("name", ["Source", "FileSource", "Reader", "Look", "FolderMatch", "OpenFileMatch"])
def test_each_method_that_a_plug_in_may_use_has_a_docstring(name):
    public = getattr(watchfloor, name)
    members = {member: getattr(public, member) for member in vars(public) if not member.startswith("_")}
    assert public.__doc__
    assert [member for member, value in members.items() if callable(value) and not value.__doc__] == []


class ToyWithOwnVersion(Toy):
    @property
    def version(self):
        return (2, 1)


def test_a_plug_in_that_uses_version_for_its_own_ends_keeps_it(locate_plug_in, open_console):
    assert locate_plug_in(ToyWithOwnVersion).version == (2, 1)
    assert [source.error for source in open_console().status().sources if source.kind == Toy.kind] == [None]


LOADED_MODULES = """
import sys
from watchfloor import Console

with Console(sys.argv[1], sys.argv[1]) as console:
    console.sessions(), console.scene(), console.status()
print(*[name for name in sys.modules if name.startswith("watchfloor.sources.agents.")])
"""


def test_no_reader_of_an_agent_that_is_not_installed_is_loaded(home):
    done = subprocess.run([sys.executable, "-c", LOADED_MODULES, home], capture_output=True, text=True, check=True)
    inside_folders = {".".join(name.split(".")[4:]) for name in done.stdout.split()}
    assert inside_folders == {"", "source", "cowork", "layout", "stores"}


def test_a_file_source_stays_out_of_the_folders_that_it_does_not_search(home):
    class Choosy(Toy):
        def searches(self, parts):
            return parts[-1] != "backups"

    for name in ("shop/kept.jsonl", "shop/backups/copy.jsonl"):
        append_bytes(home / ".toy" / name, b"{}\n")
    source = Choosy(home / ".toy")
    assert [feed.key for feed in source.feeds([])] == ["kept"]
    assert source.changed({str(home / ".toy/shop/backups")}) == []


@pytest.mark.parametrize("folder", ["copilot", "cursor", "opencode", "pi", "qwen"])
def test_an_agent_is_made_only_of_what_a_plug_in_can_use(folder):
    public = {*watchfloor.__all__, *watchfloor.kit.__all__}
    own_package = f"watchfloor.sources.agents.{folder}"
    internal = set()
    for path in (PROJECT / "src/watchfloor/sources/agents" / folder).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            is_ours = isinstance(node, ast.ImportFrom) and node.module.startswith("watchfloor")
            if is_ours and not node.module.startswith(own_package):
                internal |= {each.name for each in node.names} - public
    assert internal == set()
