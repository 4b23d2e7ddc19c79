"""What all the demo's stories share: a home folder, a clock that can be set back, and new sessions."""

import random
import time
from collections.abc import Iterator
from itertools import count
from pathlib import Path

from watchfloor.demo import shop
from watchfloor.demo.transcripts import ClaudeWriter, CodexWriter, Transcript

Script = Iterator[float]
"""One agent's story. Each step writes some records, and yields how many seconds to rest before the next."""

# The writers' own token counts are too small to make a believable cost.
CLAUDE_TOKEN_SCALE = 38
_CODEX_TOKEN_SCALE = 52


class Stage:
    """Opens sessions in one home folder, and keeps their commits and pull requests apart."""

    def __init__(self, home: Path) -> None:
        self.home = home
        self.seconds_ago = 0.0
        """While history is being written, how far in the past the clock stands."""
        self._hashes = random.Random(11)
        self._pull_requests = count(101)

    def clock(self) -> float:
        return time.time() - self.seconds_ago

    def commit(self, agent: Transcript, branch: str, subject: str) -> str:
        """The agent commits its work. Gives the hash, which no other commit of the demo has."""
        sha = f"{self._hashes.getrandbits(28):07x}"
        agent.run(f'git add -A && git commit -m "{subject}"', f"[{branch} {sha}] {subject}")
        return sha

    def pull_request(self, project: str) -> str:
        return f"https://git.example.test/acme/{project}/pull/{next(self._pull_requests)}"

    def claude(self, project: str, title: str, prompt: str, branch: str = "main") -> ClaudeWriter:
        """A new session of Claude Code, which has had its first prompt."""
        agent = ClaudeWriter(self.home, f"/demo/{project}", clock=self.clock)
        agent.branch = branch
        agent.files = dict(shop.FILES)
        agent.scale = CLAUDE_TOKEN_SCALE
        agent.prompt(prompt)
        agent.title(title)
        return agent

    def codex(self, project: str, title: str, prompt: str, branch: str = "main") -> CodexWriter:
        """The same for Codex."""
        agent = CodexWriter(self.home, f"/demo/{project}", clock=self.clock, meta={"git": {"branch": branch}})
        agent.files = dict(shop.FILES)
        agent.scale = _CODEX_TOKEN_SCALE
        agent.title(title)
        agent.prompt(prompt)
        return agent
