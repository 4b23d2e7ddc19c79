"""The guides' commands run on made-up sessions, and print what the guides show.

A `console` block has commands after `$ `, each with its output. A last line `…` stands for the rest of the output. An
`sh` block has commands alone. Those that cannot run here are still parsed, by test_docs.py.
"""

import os
import re
import shlex
import shutil
import subprocess
from typing import NamedTuple

import pytest
from guide_records import NOW, write_guide_records
from support import PROJECT, WATCHFLOOR

GUIDES = PROJECT / "docs" / "guides"
TEAM_GUIDE = GUIDES / "run-it-for-a-team.md"
NOTIFY_GUIDE = GUIDES / "get-notified.md"
FOUND_A_FLAG = 1


class Example(NamedTuple):
    arguments: list[str]
    output: str | None


def examples(guide):
    for language, block in re.findall(r"^```(sh|console)\n(.*?)^```", guide.read_text("utf-8"), re.M | re.S):
        if language == "console":
            shown = re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", block, re.M)
        else:
            shown = [(line, None) for line in block.splitlines()]
        for line, output in shown:
            program, *arguments = shlex.split(line, comments=True)
            if program == "watchfloor":
                yield Example(arguments, output)


def can_run(example):
    is_server = not example.arguments or example.arguments[0] in ("serve", "demo")
    sends_to_a_service = example.arguments == ["notify", "--test"]
    return not (is_server or sends_to_a_service or "--follow" in example.arguments)


def check(example, home):
    environment = os.environ | {"WATCHFLOOR_NOW": NOW, "WATCHFLOOR_HOME": str(home), "PYTHONUTF8": "1"}
    environment.pop("TMUX", None)
    words = [WATCHFLOOR, *example.arguments]
    done = subprocess.run(words, env=environment, capture_output=True, encoding="utf-8", timeout=60)
    assert done.returncode == (FOUND_A_FLAG if example.arguments[0] == "claims" else 0), done.stderr
    if example.output is None:
        return
    if example.output.endswith("…\n"):
        assert done.stdout.startswith(example.output.removesuffix("…\n"))
    else:
        assert done.stdout == example.output


@pytest.mark.parametrize(
    "guide", sorted(set(GUIDES.glob("*.md")) - {TEAM_GUIDE, NOTIFY_GUIDE}), ids=lambda guide: guide.stem
)
def test_a_guide_shows_what_its_commands_print(guide, home):
    write_guide_records(home)
    runnable = list(filter(can_run, examples(guide)))
    assert runnable
    for example in runnable:
        check(example, home)


@pytest.mark.skipif(os.name == "nt", reason="the guide's program is for a Linux desktop")
def test_the_notify_guides_program_passes_the_card_to_the_desktop(home, monkeypatch):
    (program,) = re.findall(r"^```python tell-me.py\n(.*?)^```", NOTIFY_GUIDE.read_text("utf-8"), re.M | re.S)
    folder = home / "bin"
    folder.mkdir()
    for name, text in {"tell-me": program, "notify-send": '#!/bin/sh\necho "$2" > "$HOME/shown"\n'}.items():
        (folder / name).write_text(text)
        (folder / name).chmod(0o700)
    monkeypatch.setenv("PATH", os.pathsep.join([str(folder), str(WATCHFLOOR.parent), os.environ["PATH"]]))
    for example in filter(can_run, examples(NOTIFY_GUIDE)):
        check(example, home)
    assert re.fullmatch(r"\S.*: \w+\n", (home / "shown").read_text())


def test_the_team_guide_shows_one_machines_sessions_on_another(home, far, url):
    write_guide_records(far)
    push, view = filter(can_run, examples(TEAM_GUIDE))
    for example, machine in ((push, far), (view, home)):
        arguments = [url if word.startswith("postgresql://") else word for word in example.arguments]
        check(Example(arguments, example.output), machine)


@pytest.mark.skipif(os.name == "nt" or not shutil.which("bash"), reason="it needs bash")
def test_the_line_for_bash_completes_options():
    (line,) = re.findall(r"`(eval .*bash_source.*)`", (PROJECT / "docs" / "terminal.md").read_text("utf-8"))
    tab = 'COMP_WORDS=(watchfloor usage --b); COMP_CWORD=2; _watchfloor_completion watchfloor; echo "${COMPREPLY[*]}"'
    environment = os.environ | {"PATH": f"{WATCHFLOOR.parent}{os.pathsep}{os.environ['PATH']}"}
    offered = subprocess.check_output(["bash", "-c", f"{line}; {tab}"], env=environment, text=True)
    assert sorted(offered.split()) == ["--branch", "--by"]
