"""Writers of Claude Code's and Codex's records, for the demo and the tests."""

import json
import os
import re
import sys
import time
import uuid
from collections.abc import Callable
from datetime import UTC, datetime
from difflib import unified_diff
from pathlib import Path
from typing import IO

from watchfloor.model.clock import HOUR

Clock = Callable[[], float]
"""Gives the time of the next record, in seconds since the epoch."""

_DEFAULT_CWD = "/work/shop"
# What each model reply spends. Round numbers let a test work out its totals at a glance.
_FRESH_TOKENS = 100
_CACHED_TOKENS = 1000
_OUTPUT_TOKENS = 10


def stamp(at: float) -> str:
    """A time as the agents write it, such as `2026-01-02T03:04:05.678Z`."""
    return datetime.fromtimestamp(at, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def append(path: Path, record: object, *, sort: bool = False) -> None:
    """Add one line of compact JSON to a file, making its folder if need be. `sort` puts the keys in order."""
    line = json.dumps(record, separators=(",", ":"), ensure_ascii=False, sort_keys=sort)
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab") as file:
        file.write(line.encode() + b"\n")


def replace_json(path: Path, value: object) -> None:
    """Write a JSON file in one step, so that a reader never sees half of it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_suffix(".tmp")
    draft.write_text(json.dumps(value))
    draft.replace(path)


class Transcript:
    """One session of a coding agent, and what every such agent can be made to do. Each call writes at once.

    Each model reply, whether words or a tool call, spends 100 new, 1,000 cached and 10 output tokens.
    """

    path: Path
    """The file that holds the session."""

    def __init__(self, home: Path, cwd: str = _DEFAULT_CWD, id: str | None = None, clock: Clock = time.time) -> None:
        self.home = home
        self.cwd = cwd
        self.id = id or str(uuid.uuid4())
        self.clock = clock
        self.scale = 1
        """Multiplies the tokens of later replies."""
        self.call_id = ""
        """The id of the latest tool call, which is the one that the next result answers."""
        self.files: dict[str, str] = {}
        """The text of files, by their paths in its folder. An edit of one of these is recorded with its place."""

    def prompt(self, text: str) -> None:
        """The user types a message, which starts a turn."""
        raise NotImplementedError

    def say(self, text: str, final: bool = True) -> None:
        """The agent replies. A `final` reply ends the turn."""
        raise NotImplementedError

    def start(self, command: str) -> None:
        """The agent starts a shell command."""
        raise NotImplementedError

    def finish(self, output: str, exit: int = 0) -> None:
        """The command that was started last returns."""
        raise NotImplementedError

    def run(self, command: str, output: str = "", exit: int = 0) -> None:
        """The agent starts a shell command, and it returns."""
        self.start(command)
        self.finish(output, exit)


class ClaudeWriter(Transcript):
    """A session of Claude Code or, with a `parent`, one of that session's subagents."""

    def __init__(
        self,
        home: Path,
        cwd: str = _DEFAULT_CWD,
        id: str | None = None,
        clock: Clock = time.time,
        *,
        parent: "ClaudeWriter | None" = None,
    ) -> None:
        super().__init__(home, cwd, id, clock)
        self.parent = parent
        self.branch = "main"
        self.model = "claude-sonnet-4-5"
        # The sessions of /work/shop are in the folder -work-shop.
        project = home / ".claude" / "projects" / re.sub(r"\W", "-", cwd, flags=re.ASCII)
        if parent:
            self.path = project / parent.id / "subagents" / f"agent-{self.id}.jsonl"
        else:
            self.path = project / f"{self.id}.jsonl"
        self.entry = home / ".claude" / "sessions" / f"{uuid.uuid4().int % 10**9}.json"
        """Its file in the registry. Claude Code names it by the pid, but here many writers share one process."""
        self._last_uuid: str | None = None

    def line(self, kind: str, **fields: object) -> None:
        """Append a line of any type, chained to the one before. `fields` add to the usual ones, or overrule them."""
        line_uuid = str(uuid.uuid4())
        line = {
            "parentUuid": self._last_uuid,
            "isSidechain": self.parent is not None,
            "cwd": self.cwd,
            "gitBranch": self.branch,
            "sessionId": (self.parent or self).id,
            "version": "2.1.200",
            "uuid": line_uuid,
            "type": kind,
            "timestamp": stamp(self.clock()),
            **fields,
        }
        self._last_uuid = line_uuid
        append(self.path, line)

    def note(self, kind: str, **fields: object) -> None:
        """Append a line that is no part of the conversation, such as `call-started`."""
        append(self.path, {"type": kind, "sessionId": self.id, "timestamp": stamp(self.clock()), **fields})

    def reply(self, block: dict[str, object], stop: str | None, reply_id: str | None = None) -> None:
        """The model replies with one block of content, and with `stop` as its `stop_reason`."""
        message = {
            "id": reply_id or f"msg_{uuid.uuid4().hex}",
            "model": self.model,
            "content": [block],
            "stop_reason": stop,
            "usage": {
                "input_tokens": _FRESH_TOKENS * self.scale,
                "cache_read_input_tokens": _CACHED_TOKENS * self.scale,
                "output_tokens": _OUTPUT_TOKENS * self.scale,
            },
        }
        self.line("assistant", message=message)

    def call(self, name: str, **given: object) -> None:
        """The agent calls a tool, with `given` as its input."""
        self.call_id = f"toolu_{uuid.uuid4().hex}"
        self.reply({"type": "tool_use", "id": self.call_id, "name": name, "input": given}, stop="tool_use")

    def call_together(self, *calls: tuple[str, dict[str, object]]) -> list[str]:
        """One reply makes several calls, each a tool's name and its input. Gives their ids."""
        reply_id = f"msg_{uuid.uuid4().hex}"
        ids = []
        for name, given in calls:
            self.call_id = f"toolu_{uuid.uuid4().hex}"
            self.reply({"type": "tool_use", "id": self.call_id, "name": name, "input": given}, "tool_use", reply_id)
            ids.append(self.call_id)
        return ids

    def start_in_background(self, command: str) -> str:
        """The agent starts a command that goes on after its call has returned. Gives the job's id."""
        job = uuid.uuid4().hex[:8]
        self.call("Bash", command=command, run_in_background=True)
        self.result(f"Command running in background with ID: {job}", backgroundTaskId=job)
        return job

    def result(self, text: str, failed: bool = False, **details: object) -> None:
        """The latest call returns. `details` become the line's `toolUseResult`."""
        block = {"type": "tool_result", "tool_use_id": self.call_id, "content": text, "is_error": failed}
        self.line("user", message={"role": "user", "content": [block]}, toolUseResult=details)

    def prompt(self, text: str) -> None:
        self.line("user", message={"role": "user", "content": text})

    def think(self, text: str) -> None:
        self.reply({"type": "thinking", "thinking": text}, stop=None)

    def say(self, text: str, final: bool = True) -> None:
        self.reply({"type": "text", "text": text}, stop="end_turn" if final else "tool_use")

    def start(self, command: str) -> None:
        self.call("Bash", command=command)

    def finish(self, output: str, exit: int = 0) -> None:
        if exit:
            self.result(f"Exit code {exit}\n{output}", failed=True)
        else:
            self.result(output)

    def edit(self, path: str, old: str = "old", new: str = "new") -> None:
        """The agent edits a file, whose path is relative to its folder."""
        self.call("Edit", file_path=f"{self.cwd}/{path}", old_string=old, new_string=new)
        details = {}
        if (before := self.files.get(path)) is not None:
            details = {"filePath": f"{self.cwd}/{path}", "oldString": old, "newString": new, "originalFile": before}
            self.files[path] = before.replace(old, new, 1)
        self.result("The file has been updated.", failed=False, **details)

    def create(self, path: str, text: str) -> None:
        """The agent writes a new file, whose path is relative to its folder."""
        self.call("Write", file_path=f"{self.cwd}/{path}", content=text)
        self.result("File created successfully.", type="create", filePath=f"{self.cwd}/{path}", content=text)
        self.files[path] = text

    def open_pull_request(self, url: str) -> None:
        """The agent opens the pull request that has this address."""
        self.run("gh pr create --fill", url)
        append(self.path, {"type": "pr-link", "sessionId": self.id, "prUrl": url, "timestamp": stamp(self.clock())})

    def todos(self, items: dict[str, str]) -> None:
        """The agent replaces its plan. `items` has the status of each step, by its text."""
        self.call("TodoWrite", todos=[{"content": text, "status": status} for text, status in items.items()])
        self.result("Saved.")

    def title(self, text: str) -> None:
        append(self.path, {"type": "ai-title", "aiTitle": text})

    def fail(self, text: str) -> None:
        """The turn ends in an error from the model's API."""
        message = {"model": "<synthetic>", "content": [{"type": "text", "text": text}]}
        self.line("assistant", message=message, isApiErrorMessage=True)

    def interrupt(self) -> None:
        """The user stops the turn."""
        self.prompt("[Request interrupted by user]")

    def register(self, status: str, pid: int | None = None, **fields: object) -> None:
        """Enter the registry of running sessions, or change status there, as the process `pid` or as this one."""
        now_ms = int(self.clock() * 1000)
        started_ms = json.loads(self.entry.read_bytes())["startedAt"] if self.entry.exists() else now_ms
        entry = {
            "pid": pid or os.getpid(),
            "sessionId": self.id,
            "cwd": self.cwd,
            "startedAt": started_ms,
            "status": status,
            "statusUpdatedAt": now_ms,
            **fields,
        }
        replace_json(self.entry, entry)

    def leave(self) -> None:
        """Leave the registry, as on a clean exit."""
        self.entry.unlink(missing_ok=True)


class CodexWriter(Transcript):
    """A session of Codex. Making one writes its first line, to whose payload `meta` adds."""

    def __init__(
        self,
        home: Path,
        cwd: str = _DEFAULT_CWD,
        id: str | None = None,
        clock: Clock = time.time,
        *,
        meta: dict[str, object] | None = None,
    ) -> None:
        super().__init__(home, cwd, id, clock)
        began = datetime.fromtimestamp(self.clock(), UTC)
        day = home / ".codex" / "sessions" / f"{began:%Y/%m/%d}"
        self.path = day / f"rollout-{began:%Y-%m-%dT%H-%M-%S}-{self.id}.jsonl"
        self.total: dict[str, int] = {}
        """The tokens spent so far, which Codex repeats with every reply."""
        self._turn_id = ""
        self._lock: IO[bytes] | None = None
        opening = {"id": self.id, "cwd": cwd, "cli_version": "0.140.0", "git": {"branch": "main"}, **(meta or {})}
        self.line("session_meta", **opening)

    def line(self, kind: str, /, **payload: object) -> None:
        """Append a line of any type."""
        append(self.path, {"timestamp": stamp(self.clock()), "type": kind, "payload": payload})

    def _count_tokens(self) -> None:
        last = {
            # Unlike Claude Code, Codex counts the cached tokens inside the input.
            "input_tokens": (_FRESH_TOKENS + _CACHED_TOKENS) * self.scale,
            "cached_input_tokens": _CACHED_TOKENS * self.scale,
            "output_tokens": _OUTPUT_TOKENS * self.scale,
        }
        self.total = {name: self.total.get(name, 0) + tokens for name, tokens in last.items()}
        info = {"total_token_usage": self.total, "last_token_usage": last, "model_context_window": 258_400}
        limit = {"used_percent": 34.0, "window_minutes": 300, "resets_at": int(self.clock()) + 2 * HOUR}
        self.line("event_msg", type="token_count", info=info, rate_limits={"primary": limit})

    def call(self, name: str, **given: object) -> None:
        """The agent calls a tool, with `given` as its arguments."""
        self.call_id = f"call_{uuid.uuid4().hex}"
        self.line("response_item", type="function_call", name=name, call_id=self.call_id, arguments=json.dumps(given))
        self._count_tokens()

    def result(self, text: str) -> None:
        """The latest call returns."""
        self.line("response_item", type="function_call_output", call_id=self.call_id, output=text)

    def prompt(self, text: str) -> None:
        self._turn_id = str(uuid.uuid4())
        self.line("event_msg", type="task_started", turn_id=self._turn_id)
        self.line("turn_context", model="gpt-5.4", approval_policy="on-request")
        # Codex writes each message twice: as an item of the model's conversation, and as an event.
        self.line("response_item", type="message", role="user", content=[{"type": "input_text", "text": text}])
        self.line("event_msg", type="user_message", message=text)

    def say(self, text: str, final: bool = True) -> None:
        self.line("event_msg", type="agent_message", message=text)
        self.line("response_item", type="message", role="assistant", content=[{"type": "output_text", "text": text}])
        self._count_tokens()
        if final:
            self.line("event_msg", type="task_complete", turn_id=self._turn_id)

    def start(self, command: str) -> None:
        self.call("exec_command", cmd=command)

    def finish(self, output: str, exit: int = 0) -> None:
        self.result(f"Wall time: 1 seconds\nProcess exited with code {exit}\nOutput:\n{output}")

    def edit(self, path: str, old: str = "old", new: str = "new") -> None:
        """The agent edits a file, whose path is relative to its folder."""
        self.call("apply_patch", input=f"*** Begin Patch\n*** Update File: {path}\n@@\n-{old}\n+{new}\n*** End Patch")
        if (before := self.files.get(path)) is not None:
            self.files[path] = before.replace(old, new, 1)
            _old_name, _new_name, *hunks = unified_diff(before.splitlines(True), self.files[path].splitlines(True))
            changes = {f"{self.cwd}/{path}": {"type": "update", "unified_diff": "".join(hunks)}}
            self.line("event_msg", type="patch_apply_end", call_id=self.call_id, success=True, changes=changes)
        self.finish(f"M {path}")

    def todos(self, items: dict[str, str]) -> None:
        """The agent replaces its plan. `items` has the status of each step, by its text."""
        self.call("update_plan", plan=[{"step": text, "status": status} for text, status in items.items()])
        self.result("Plan updated")

    def title(self, text: str) -> None:
        append(self.home / ".codex" / "session_index.jsonl", {"id": self.id, "thread_name": text})

    def fail(self, text: str) -> None:
        """The turn ends in an error from the model's API."""
        self.line("event_msg", type="task_complete", turn_id=self._turn_id, error={"message": text})

    def interrupt(self) -> None:
        """The user stops the turn."""
        self.line("event_msg", type="turn_aborted", turn_id=self._turn_id, reason="interrupted")

    def lock(self) -> None:
        """Hold the lock that shows a session to be open, where the system has such locks."""
        if sys.platform != "win32" and not self._lock:
            import fcntl

            path = self.home / ".codex" / "thread-writer-locks" / f"{self.id}.lock"
            path.parent.mkdir(exist_ok=True)
            self._lock = path.open("wb")
            fcntl.flock(self._lock, fcntl.LOCK_EX)

    def leave(self) -> None:
        """Let go of the lock and leave its file, as a killed Codex does."""
        if self._lock:
            self._lock.close()
            self._lock = None
