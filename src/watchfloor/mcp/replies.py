"""Answering one call of a tool."""

import secrets
import threading
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from watchfloor.console import Console
from watchfloor.mcp.first_index import FirstIndex
from watchfloor.mcp.lines import in_parts
from watchfloor.mcp.masking import masked_answer
from watchfloor.mcp.pages import Page, first_page
from watchfloor.mcp.quoting import as_json, quoted
from watchfloor.mcp.session_secrets import SessionSecrets
from watchfloor.mcp.tools import CONTINUATION, Json, Tool, all_tools
from watchfloor.model.answers import Hits
from watchfloor.model.errors import BadInput, explain
from watchfloor.model.values import clip
from watchfloor.rules.text.secrets import mask

_KEPT_CONTINUATIONS = 64
_ERROR_CHARACTERS = 1000


class Reply(NamedTuple):
    text: str
    is_error: bool = False


class _Answer(NamedTuple):
    """One page, masked and cut. It is kept, so that its later parts fit its first even if the records change."""

    tool: Tool
    parts: list[str]
    following: Callable[[], Page] | None


class Replies:
    """It may be called from several threads."""

    def __init__(self, console: Console, first_index: FirstIndex) -> None:
        self.tools = all_tools()
        self._console = console
        self._first_index = first_index
        self._session_secrets = SessionSecrets(console)
        self._continuations: dict[str, Callable[[], str]] = {}
        """The oldest first."""
        self._lock = threading.Lock()

    def to(self, name: str, arguments: Json) -> Reply:
        """It never raises. Whatever happens, the text is masked, quoted and no longer than MAX_REPLY_BYTES."""
        try:
            return Reply(self._text(name, arguments))
        except Exception as error:  # Left to the SDK, a message would go out unmasked, or not at all.
            # It is quoted, since it may name a session or a file.
            cause = clip(mask(explain(error)), _ERROR_CHARACTERS)
            return Reply("The call failed.\n" + quoted(f"error: {as_json(cause)}"), is_error=True)

    def _text(self, name: str, arguments: Json) -> str:
        tool = self.tools.get(name)
        if tool is None:
            raise BadInput(f"the tools are {', '.join(self.tools)}; none is named {name!r}")
        # Some models fill in every parameter, with null or nothing for those that they do not want.
        given = {key: value for key, value in arguments.items() if value is not None}
        if continuation := given.pop(CONTINUATION, None):
            return self._resume(str(continuation))
        for key, value in tool.defaults().items():
            if given.get(key, "") == "":
                given[key] = value
        self._first_index.wait(for_search=tool.read.answer is Hits)
        return self._first_part(tool, partial(first_page, self._console, tool.read, given))

    def _first_part(self, tool: Tool, read_page: Callable[[], Page]) -> str:
        page = read_page()
        safe = masked_answer(self._console, self._session_secrets, page.answer, page.asked)
        return self._part(_Answer(tool, in_parts(safe), page.following), index=0)

    def _part(self, answer: _Answer, index: int) -> str:
        text = quoted(answer.parts[index])
        number = index + 1
        if number < len(answer.parts):
            news = f"This answer was cut: that was part {number} of {len(answer.parts)}. For the next part"
            rest = partial(self._part, answer, index + 1)
        elif answer.following:
            news = "There are more rows. For the next page"
            rest = partial(self._first_part, answer.tool, answer.following)
        else:
            return f"{text}\nThat is the end of the answer."
        addition = as_json({CONTINUATION: self._keep(rest)})
        return f"{text}\n{news}, call `{answer.tool.name}` again with the same arguments and {addition}"

    def _keep(self, rest: Callable[[], str]) -> str:
        # A counter would start again with the server, and an old number would then lead into another answer.
        continuation = secrets.token_hex(4)
        with self._lock:
            self._continuations[continuation] = rest
            if len(self._continuations) > _KEPT_CONTINUATIONS:
                oldest = next(iter(self._continuations))
                del self._continuations[oldest]
        return continuation

    def _resume(self, continuation: str) -> str:
        with self._lock:
            rest = self._continuations.get(continuation)
        if rest is None:
            raise BadInput(f"{CONTINUATION}: it is unknown or has expired; call without it to start again")
        return rest()
