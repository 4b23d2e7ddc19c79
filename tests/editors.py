"""Agents that really change files, which they hold in memory, and record each change as the real agent would."""

import difflib
import re
import shutil
import subprocess
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from writers import GeminiWriter, OpenCodeWriter

from watchfloor.demo.transcripts import ClaudeWriter, CodexWriter

CWD = "/work/shop"
_seconds = count(1_772_000_000)


def tick():
    return next(_seconds)


def lines_of(text):
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def hunks(before, after, context):
    """In the form of Claude Code's `structuredPatch`."""
    old, new = lines_of(before), lines_of(after)
    for group in difflib.SequenceMatcher(None, old, new, autojunk=False).get_grouped_opcodes(context):
        marked = []
        for tag, old_from, old_to, new_from, new_to in group:
            if tag == "equal":
                marked += [f" {line}" for line in old[old_from:old_to]]
            else:
                marked += [f"-{line}" for line in old[old_from:old_to]] + [f"+{line}" for line in new[new_from:new_to]]
        text = "".join(line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in marked)
        (_, old_start, _, new_start, _), (_, _, old_end, _, new_end) = group[0], group[-1]
        yield {
            "oldStart": old_start + 1,
            "oldLines": old_end - old_start,
            "newStart": new_start + 1,
            "newLines": new_end - new_start,
            "lines": text.removesuffix("\n").split("\n"),
        }


def unified(before, after, context):
    lines = []
    for hunk in hunks(before, after, context):
        old_start = hunk["oldStart"] - (not hunk["oldLines"])
        new_start = hunk["newStart"] - (not hunk["newLines"])
        lines += [f"@@ -{old_start},{hunk['oldLines']} +{new_start},{hunk['newLines']} @@", *hunk["lines"]]
    return "".join(f"{line}\n" for line in lines)


def git_apply(files, patch):
    """The files after the real `git apply`, with no option that would make it lenient."""
    if not shutil.which("git"):
        pytest.skip("git is not on PATH")
    with TemporaryDirectory() as scratch:
        for name, text in files.items():
            Path(scratch, name).parent.mkdir(parents=True, exist_ok=True)
            Path(scratch, name).write_bytes(text.encode())
        if patch:
            git = subprocess.run(["git", "apply"], input=patch.encode(), cwd=scratch, capture_output=True)
            assert git.returncode == 0, f"{git.stderr.decode()}\n{patch}"
        found = [path for path in Path(scratch).rglob("*") if path.is_file()]
        return {path.relative_to(scratch).as_posix(): path.read_bytes().decode() for path in found}


class Editor:
    """`files` are as they are now, and `first` as they were. `agent` writes the record."""

    writer = None

    def __init__(self, home, files, **options):
        self.first = dict(files)
        self.files = files
        self.agent = self.writer(home, CWD, clock=tick, **options)
        self.agent.prompt("Round the totals")

    def replace(self, path, old, new, everywhere=False):
        before = self.files[path]
        assert everywhere or before.count(old) == 1
        self.files[path] = before.replace(old, new)
        self.record_replace(f"{CWD}/{path}", before, self.files[path], old, new, everywhere)

    def write(self, path, text):
        before = self.files.get(path)
        self.files[path] = text
        self.record_write(f"{CWD}/{path}", before, text)


class ClaudeEditor(Editor):
    writer = ClaudeWriter
    keeps_original_up_to = 10_000

    def details(self, path, before, after):
        def shown(text):
            return re.sub(r"(?m)^\t+", lambda tabs: "  " * len(tabs.group()), text)

        original = before if len(before) <= self.keeps_original_up_to else None
        patch = list(hunks(shown(before), shown(after), 3))
        return {"filePath": path, "originalFile": original, "structuredPatch": patch}

    def record_replace(self, path, before, after, old, new, everywhere):
        self.agent.call("Edit", file_path=path, old_string=old, new_string=new, replace_all=everywhere)
        details = self.details(path, before, after)
        self.agent.result("Updated.", oldString=old, newString=new, replaceAll=everywhere, **details)

    def record_write(self, path, before, after):
        self.agent.call("Write", file_path=path, content=after)
        if before is None:
            self.agent.result("Created.", type="create", filePath=path, content=after, structuredPatch=[])
        else:
            self.agent.result("Updated.", type="update", content=after, **self.details(path, before, after))


class ForgetfulClaudeEditor(ClaudeEditor):
    """Records each file as Claude Code does a long one."""

    keeps_original_up_to = -1


class CodexEditor(Editor):
    writer = CodexWriter

    def patch(self, verb, path, body, **change):
        self.agent.call("apply_patch", input=f"*** Begin Patch\n*** {verb} File: {path}\n{body}*** End Patch")
        changes = {path: {"type": verb.lower(), **change}}
        self.agent.line("event_msg", type="patch_apply_end", call_id=self.agent.call_id, success=True, changes=changes)
        self.agent.finish("Success.")

    def record_replace(self, path, before, after, *_):
        diff = unified(before, after, 1)
        self.patch("Update", path, re.sub(r"(?m)^@@.*", "@@", diff), unified_diff=diff, move_path=None)

    def record_write(self, path, before, after):
        if before is not None:
            self.patch("Delete", path, "", content=before)
        self.patch("Add", path, "".join(f"+{line}\n" for line in after.splitlines()), content=after)

    def delete(self, path):
        self.patch("Delete", f"{CWD}/{path}", "", content=self.files.pop(path))

    def move(self, path, target, old="", new=""):
        before = self.files.pop(path)
        self.files[target] = before.replace(old, new)
        diff = unified(before, self.files[target], 1)
        moved = f"{diff}\n\nMoved to: {CWD}/{target}"
        body = f"*** Move to: {target}\n{diff}"
        self.patch("Update", f"{CWD}/{path}", body, unified_diff=moved, move_path=f"{CWD}/{target}")


class GeminiEditor(Editor):
    writer = GeminiWriter

    def finish(self, path, before, after):
        [call] = self.agent.message["toolCalls"]
        display = {"filePath": path, "originalContent": before, "newContent": after, "isNewFile": before is None}
        call["resultDisplay"] = display
        self.agent.result("Done.")

    def record_replace(self, path, before, after, old, new, everywhere):
        self.agent.call("replace", file_path=path, old_string=old, new_string=new, allow_multiple=everywhere)
        self.finish(path, before, after)

    def record_write(self, path, before, after):
        self.agent.call("write_file", file_path=path, content=after)
        self.finish(path, before, after)


class OpenCodeEditor(Editor):
    writer = OpenCodeWriter

    @staticmethod
    def dedented(diff):
        texts = [line[1:] for line in lines_of(diff) if line[0] in " -+" and line[1:].strip()]
        margin = min((text[: len(text) - len(text.lstrip())] for text in texts), key=len, default="")
        return re.sub(rf"(?m)^([ +-]){margin}", r"\1", diff)

    def record_replace(self, path, before, after, old, new, everywhere):
        self.agent.call("edit", filePath=path, oldString=old, newString=new, replaceAll=everywhere)
        header = f"Index: {path}\n===\n--- {path}\n+++ {path}\n"
        self.agent.result("Edited.", diff=header + self.dedented(unified(before, after, 4)))

    def record_write(self, path, before, after):
        self.agent.call("write", filePath=path, content=after)
        self.agent.result("Wrote.", exists=before is not None)


EDITORS = (ClaudeEditor, ForgetfulClaudeEditor, CodexEditor, GeminiEditor, OpenCodeEditor)
