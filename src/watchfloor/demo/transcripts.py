"""Writers of Claude Code's and Codex's records, for the demo and the tests."""

import json
import os
import re
import sys
import time
import uuid
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import IO, Any

Clock = Callable[[], float]


def stamp(at: float) -> str:
    return datetime.fromtimestamp(at, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def append(path: Path, record: object, *, sort: bool = False) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab") as file:
        file.write(json.dumps(record, separators=(",", ":"), ensure_ascii=False, sort_keys=sort).encode() + b"\n")


class Transcript:
    """What every coding agent can be made to do. Each model reply spends 100 new, 1,000 cached and 10 output tokens."""

    path: Path

    def __init__(self, home: Path, cwd: str = "/work/shop", id: str | None = None, clock: Clock = time.time) -> None:
        self.home, self.cwd, self.id, self.clock = home, cwd, id or str(uuid.uuid4()), clock
        self.scale = 1
        self.call_id = ""

    def prompt(self, text: str) -> None:
        raise NotImplementedError

    def say(self, text: str, final: bool = True) -> None:
        raise NotImplementedError

    def start(self, command: str) -> None:
        raise NotImplementedError

    def finish(self, output: str, exit: int = 0) -> None:
        raise NotImplementedError

    def run(self, command: str, output: str = "", exit: int = 0) -> None:
        self.start(command)
        self.finish(output, exit)


class ClaudeWriter(Transcript):
    def __init__(self, *arguments: Any, parent: "ClaudeWriter | None" = None, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.parent, self.branch, self.model = parent, "main", "claude-sonnet-4-5"
        folder = self.home / ".claude" / "projects" / re.sub(r"\W", "-", self.cwd, flags=re.ASCII)
        self.path = (
            folder / parent.id / "subagents" / f"agent-{self.id}.jsonl" if parent else folder / f"{self.id}.jsonl"
        )
        self.entry = self.home / ".claude" / "sessions" / f"{uuid.uuid4().int % 10**9}.json"
        self._last: str | None = None

    def line(self, kind: str, **fields: Any) -> None:
        before, self._last = self._last, str(uuid.uuid4())
        common = {"parentUuid": before, "isSidechain": bool(self.parent), "cwd": self.cwd, "gitBranch": self.branch}
        ids = {"sessionId": (self.parent or self).id, "version": "2.1.200", "uuid": self._last}
        append(self.path, common | ids | {"type": kind, "timestamp": stamp(self.clock())} | fields)

    def reply(self, block: dict[str, Any], stop: str | None) -> None:
        counts = {"input_tokens": 100, "cache_read_input_tokens": 1000, "output_tokens": 10}
        usage = {name: count * self.scale for name, count in counts.items()}
        message = {"id": f"msg_{uuid.uuid4().hex}", "model": self.model, "content": [block], "stop_reason": stop}
        self.line("assistant", message=message | {"usage": usage})

    def call(self, name: str, **given: Any) -> None:
        self.call_id = f"toolu_{uuid.uuid4().hex}"
        self.reply({"type": "tool_use", "id": self.call_id, "name": name, "input": given}, "tool_use")

    def result(self, text: str, failed: bool = False, **details: Any) -> None:
        block = {"type": "tool_result", "tool_use_id": self.call_id, "content": text, "is_error": failed}
        self.line("user", message={"role": "user", "content": [block]}, toolUseResult=details)

    def prompt(self, text: str) -> None:
        self.line("user", message={"role": "user", "content": text})

    def think(self, text: str) -> None:
        self.reply({"type": "thinking", "thinking": text}, None)

    def say(self, text: str, final: bool = True) -> None:
        self.reply({"type": "text", "text": text}, "end_turn" if final else "tool_use")

    def start(self, command: str) -> None:
        self.call("Bash", command=command)

    def finish(self, output: str, exit: int = 0) -> None:
        self.result(f"Exit code {exit}\n{output}" if exit else output, bool(exit))

    def edit(self, path: str, old: str = "old", new: str = "new") -> None:
        self.call("Edit", file_path=f"{self.cwd}/{path}", old_string=old, new_string=new)
        self.result("The file has been updated.")

    def todos(self, items: dict[str, str]) -> None:
        self.call("TodoWrite", todos=[{"content": text, "status": status} for text, status in items.items()])
        self.result("Saved.")

    def title(self, text: str) -> None:
        append(self.path, {"type": "ai-title", "aiTitle": text})

    def fail(self, text: str) -> None:
        message = {"model": "<synthetic>", "content": [{"type": "text", "text": text}]}
        self.line("assistant", message=message, isApiErrorMessage=True)

    def interrupt(self) -> None:
        self.prompt("[Request interrupted by user]")

    def register(self, status: str, pid: int | None = None, **fields: Any) -> None:
        """Enter the registry, as the process `pid` or as this one."""
        now = int(self.clock() * 1000)
        started_at = json.loads(self.entry.read_bytes())["startedAt"] if self.entry.exists() else now
        entry = {"pid": pid or os.getpid(), "sessionId": self.id, "cwd": self.cwd, "startedAt": started_at}
        self.entry.parent.mkdir(parents=True, exist_ok=True)
        draft = self.entry.with_suffix(".tmp")
        draft.write_text(json.dumps(entry | {"status": status, "statusUpdatedAt": now} | fields))
        draft.replace(self.entry)

    def leave(self) -> None:
        self.entry.unlink(missing_ok=True)


class CodexWriter(Transcript):
    def __init__(self, *arguments: Any, meta: dict[str, Any] | None = None, **options: Any) -> None:
        super().__init__(*arguments, **options)
        when = datetime.fromtimestamp(self.clock(), UTC)
        self.path = self.home / ".codex" / "sessions" / f"{when:%Y/%m/%d/rollout-%Y-%m-%dT%H-%M-%S}-{self.id}.jsonl"
        self.total: dict[str, int] = {}
        self._turn = ""
        self._lock: IO[bytes] | None = None
        self.line(
            "session_meta",
            **{"id": self.id, "cwd": self.cwd, "cli_version": "0.140.0", "git": {"branch": "main"}} | (meta or {}),
        )

    def line(self, kind: str, /, **payload: Any) -> None:
        append(self.path, {"timestamp": stamp(self.clock()), "type": kind, "payload": payload})

    def _bill(self) -> None:
        counts = {"input_tokens": 1100, "cached_input_tokens": 1000, "output_tokens": 10}
        last = {name: count * self.scale for name, count in counts.items()}
        self.total = {name: self.total.get(name, 0) + count for name, count in last.items()}
        info = {"total_token_usage": self.total, "last_token_usage": last, "model_context_window": 258_400}
        limit = {"used_percent": 34.0, "window_minutes": 300, "resets_at": int(self.clock()) + 7200}
        self.line("event_msg", type="token_count", info=info, rate_limits={"primary": limit})

    def call(self, name: str, **given: Any) -> None:
        self.call_id = f"call_{uuid.uuid4().hex}"
        self.line("response_item", type="function_call", name=name, call_id=self.call_id, arguments=json.dumps(given))
        self._bill()

    def result(self, text: str) -> None:
        self.line("response_item", type="function_call_output", call_id=self.call_id, output=text)

    def prompt(self, text: str) -> None:
        self._turn = str(uuid.uuid4())
        self.line("event_msg", type="task_started", turn_id=self._turn)
        self.line("turn_context", model="gpt-5.4", approval_policy="on-request")
        self.line("response_item", type="message", role="user", content=[{"type": "input_text", "text": text}])
        self.line("event_msg", type="user_message", message=text)

    def say(self, text: str, final: bool = True) -> None:
        self.line("event_msg", type="agent_message", message=text)
        self.line("response_item", type="message", role="assistant", content=[{"type": "output_text", "text": text}])
        self._bill()
        if final:
            self.line("event_msg", type="task_complete", turn_id=self._turn)

    def start(self, command: str) -> None:
        self.call("exec_command", cmd=command)

    def finish(self, output: str, exit: int = 0) -> None:
        self.result(f"Wall time: 1 seconds\nProcess exited with code {exit}\nOutput:\n{output}")

    def edit(self, path: str, old: str = "old", new: str = "new") -> None:
        self.call("apply_patch", input=f"*** Begin Patch\n*** Update File: {path}\n@@\n-{old}\n+{new}\n*** End Patch")
        self.finish(f"M {path}")

    def todos(self, items: dict[str, str]) -> None:
        self.call("update_plan", plan=[{"step": text, "status": status} for text, status in items.items()])
        self.result("Plan updated")

    def title(self, text: str) -> None:
        append(self.home / ".codex" / "session_index.jsonl", {"id": self.id, "thread_name": text})

    def fail(self, text: str) -> None:
        self.line("event_msg", type="task_complete", turn_id=self._turn, error={"message": text})

    def interrupt(self) -> None:
        self.line("event_msg", type="turn_aborted", turn_id=self._turn, reason="interrupted")

    def lock(self) -> None:
        """Hold the writer's lock, where the system has such locks."""
        if sys.platform != "win32" and not self._lock:
            import fcntl

            path = self.home / ".codex" / "thread-writer-locks" / f"{self.id}.lock"
            path.parent.mkdir(exist_ok=True)
            self._lock = path.open("wb")
            fcntl.flock(self._lock, fcntl.LOCK_EX)

    def leave(self) -> None:
        """Let go of the lock and leave its file, as a killed writer does."""
        if self._lock:
            self._lock.close()
            self._lock = None
