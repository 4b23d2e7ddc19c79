"""A command line as the simple commands in it, each with what the line's exit status says about it."""

import re
from functools import cache
from typing import TYPE_CHECKING

from msgspec import Struct

if TYPE_CHECKING:
    from tree_sitter import Language, Node

MAX_COMMAND = 16_000
_PLAIN = re.compile(r"[\w./][\w ./,:@+-]*")
"""Nothing but words, so there is nothing to parse."""
_MAX_DEPTH = 100
_SEQUENCES = ("program", "subshell", "compound_statement")
_SKIPPED = ("comment", "function_definition", "heredoc_body")


class Part(Struct):
    words: list[str]
    decisive: bool
    """If the whole line exits 0, so did this."""
    chain: int
    """Parts joined by `&&` share a number: a later one has run only if the earlier ones succeeded."""
    piped: bool = False
    """Its exit status is lost in a pipe."""
    fed: bool = False
    """It reads another part's output."""
    writes: list[str] = []
    """The files that its output is sent to."""


@cache
def _bash() -> "Language":
    import tree_sitter_bash
    from tree_sitter import Language

    return Language(tree_sitter_bash.language())


def parse(command: str) -> list[Part] | None:
    """The parts in the order in which they run, or None if the line is too long or is not valid shell."""
    if len(command) > MAX_COMMAND:
        return None
    if _PLAIN.fullmatch(command):
        return [Part(command.split(), True, 0)]
    from tree_sitter import Parser

    root = Parser(_bash()).parse(command.encode(errors="replace")).root_node
    walker = _Walker("pipefail" in command, command.startswith("set -e") or "\nset -e" in command)
    return walker.parts if not root.has_error and walker.walk(root, True, 0, 0) else None


def _word(node: "Node") -> str:
    text = (node.text or b"").decode(errors="replace")
    if node.type in ("string", "raw_string"):
        return text[1:-1]
    return text.replace('"', "").replace("'", "") if node.type in ("concatenation", "command_name") else text


class _Walker:
    def __init__(self, pipefail: bool, stops_on_error: bool) -> None:
        self.parts: list[Part] = []
        self.pipefail, self.stops_on_error = pipefail, stops_on_error
        self.chains = 0

    def apart(self) -> int:
        self.chains += 1
        return self.chains

    def walk(self, node: "Node", decisive: bool, chain: int, depth: int) -> bool:
        """False if it nests too deeply."""
        kind = node.type
        if depth > _MAX_DEPTH:
            return False
        if kind == "command":
            named = [node.child_by_field_name("name"), *node.children_by_field_name("argument")]
            self.parts.append(Part([_word(child) for child in named if child], decisive, chain))
            return True
        if kind in _SKIPPED:
            return True
        children = [child for child in node.children if child.type != "comment"]
        if kind == "list":
            left, joint, right = children[0], children[1].type, children[-1]
            if joint == "&&":
                return self.walk(left, decisive, chain, depth + 1) and self.walk(right, decisive, chain, depth + 1)
            return self.walk(left, False, self.apart(), depth + 1) and self.walk(right, False, self.apart(), depth + 1)
        if kind == "pipeline":
            return self._pipeline([child for child in children if child.is_named], decisive, chain, depth)
        if kind == "redirected_statement":
            return self._redirected(children, decisive, chain, depth)
        statements = [child for child in children if child.is_named]
        for child in statements:
            indexer = child.next_sibling
            counts = kind in _SEQUENCES and not (indexer and indexer.type == "&")
            counts = counts and (child == statements[-1] or self.stops_on_error)
            if not self.walk(child, decisive and counts, chain if counts else self.apart(), depth + 1):
                return False
        return True

    def _pipeline(self, stages: list["Node"], decisive: bool, chain: int, depth: int) -> bool:
        for index, stage in enumerate(stages):
            first = len(self.parts)
            if not self.walk(stage, decisive, chain, depth + 1):
                return False
            own = self.parts[first:]
            # The grammar reads `a && b 2>&1 | c` as a pipe from the whole list, but only `b` feeds it.
            for part in own[-1:] if stage.type == "redirected_statement" and stage.children[0].type == "list" else own:
                part.fed = part.fed or index > 0
                if stage != stages[-1] and not self.pipefail:
                    part.piped, part.decisive = True, False
        return True

    def _redirected(self, children: list["Node"], decisive: bool, chain: int, depth: int) -> bool:
        first = len(self.parts)
        if not self.walk(children[0], decisive, chain, depth + 1):
            return False
        redirects = children[1:]
        for redirect in redirects:
            if redirect.type == "heredoc_redirect":
                redirects += redirect.named_children
            elif redirect.type == "file_redirect" and len(self.parts) > first:
                words = [_word(child) for child in redirect.children]
                if words[-2:-1] in ([">"], [">>"], ["&>"], ["&>>"]) and words[0] != "2":
                    self.parts[-1].writes.append(words[-1])
            elif redirect.type in ("pipeline", "list", "command", "redirected_statement"):
                self.walk(redirect, False, self.apart(), depth + 1)
        return True
