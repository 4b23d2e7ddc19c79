"""Cursor's oldest transcripts, which are plain text. Each block is put into the form of the newer ones.

user:
<user_query>Run the tests</user_query>

assistant:
[Thinking] They are in tests/.
[Tool call] Shell
  command: pytest -q
[Tool result] Shell
They pass.
"""

import re
from collections.abc import Iterator

import msgspec
from msgspec import Struct

from watchfloor.sources.io.lines import lines, open_records, unpacked_limit

_ROLES = {"user:": "user", "assistant:": "assistant"}
_MARK = re.compile(r"\[(?P<kind>Thinking|Tool call|Tool result)\] ?(?P<rest>.*)")
_ARGUMENT = re.compile(r"^  (\w{1,40}): ?", re.MULTILINE)


class _Block(Struct):
    offset: int
    role: str
    kind: str = "text"
    lines: list[str] = []

    def goes_on_with(self, line: str) -> bool:
        """The body of a marked block is indented, and text goes on until the next mark."""
        if not self.role:
            return False  # Each line of a file in another form counts as an unknown record.
        return self.kind == "text" or not line or line[0].isspace()


def messages(path: str) -> Iterator[tuple[int, bytes]]:
    """Each block as a line of JSON, after the offset at which it starts."""
    for block in _blocks(path):
        if block.kind != "Tool result" and any(map(str.strip, block.lines)):
            yield block.offset, msgspec.json.encode({"role": block.role, "message": {"content": [_content(block)]}})


def _blocks(path: str) -> Iterator[_Block]:
    block = _Block(0, role="")
    with open_records(path) as file:
        for offset, _, data, _ in lines(file, 0, unpacked_limit(path)):
            line = (data or b"").decode("utf-8-sig", "replace").rstrip("\r\n")
            if following := _block_started_by(line, offset, block):
                yield block
                block = following
            else:
                block.lines.append(line)
    yield block


def _block_started_by(line: str, offset: int, current: _Block) -> _Block | None:
    if role := _ROLES.get(line.rstrip()):
        return _Block(offset, role)
    if current.role == "assistant" and (mark := _MARK.fullmatch(line)):
        return _Block(offset, current.role, mark["kind"], [mark["rest"]])
    if not current.goes_on_with(line):
        return _Block(offset, current.role, lines=[line])
    return None


def _content(block: _Block) -> dict[str, object]:
    text = "\n".join(block.lines).strip()
    if block.kind == "Thinking":
        return {"type": "thinking", "thinking": text}
    if block.kind == "text":
        return {"type": "text", "text": text}
    # Splitting gives the tool's name, and then each argument's name and value.
    name, *pieces = _ARGUMENT.split(text)
    arguments = {key: value.removesuffix("\n") for key, value in zip(pieces[::2], pieces[1::2], strict=True)}
    return {"type": "tool_use", "name": name.strip(), "input": arguments}
