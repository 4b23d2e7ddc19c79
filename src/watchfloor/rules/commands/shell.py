"""A command line as the simple commands in it, each with what the line's exit status says about it."""

from collections import deque
from functools import cache
from typing import TYPE_CHECKING

from msgspec import Struct

from watchfloor.model.patterns import lazy_pattern
from watchfloor.rules.commands.folders import CHANGES_FOLDER, after_change
from watchfloor.rules.commands.powershell import as_posix, is_powershell

if TYPE_CHECKING:
    from tree_sitter import Language, Node

MAX_COMMAND = 16_000
"""Characters. A longer line is not parsed."""
MAIN_CHAIN = 0
"""The chain of the parts that lead up to the line's own exit status."""
_MAX_DEPTH = 100
"""Levels of the syntax tree. The walk is recursive, and must stay within Python's limit."""

# Nothing but words, as in `go test ./...`.
_ONLY_WORDS = lazy_pattern(r"[\w./][\w ./,:@+-]*")
_STOPS_ON_ERROR = lazy_pattern(r"(?:^|\n)set -[a-z]{0,3}e")

# The grammar's names for kinds of node.
_SEQUENCES = ("program", "subshell", "compound_statement")  # `a; b`, `(a; b)` and `{ a; b; }`
_SUBSHELLS = ("subshell", "command_substitution")  # A `cd` in `(a)` or `$(a)` ends with it.
_LOOPS = ("for_statement", "c_style_for_statement", "while_statement")
_NOT_RUN = ("comment", "function_definition", "heredoc_body")
_STATEMENTS = ("pipeline", "list", "command", "redirected_statement")
_QUOTED = ("string", "raw_string")  # "a b" and 'a b'
_PARTLY_QUOTED = ("concatenation", "command_name")  # --filter="a b"

_WRITING_OPERATORS = (">", ">>", "&>", "&>>")
_STANDARD_ERROR = "2"

_VARIABLE = lazy_pattern(r"\$(\w+)|\$\{(\w+)\}")  # $file and ${file}
_MAX_VALUE_CHARACTERS = 500
"""Of a variable. Without a limit, each `a=$a$a` would double it."""


class Part(Struct):
    """One simple command of a line."""

    words: list[str]
    """The program and its arguments, without quotes, redirections or leading `NAME=value`."""
    decisive: bool
    """If the whole line exits 0, so did this. True of both in `a && b`, and only of `b` in `a; b`."""
    chain: int
    """Parts joined by `&&` share a number: a later one has run only if the earlier ones succeeded."""
    piped: bool = False
    """Its exit status is lost in a pipe, like that of `a` in `a | b`."""
    fed: bool = False
    """It reads another part's output, like `b` in `a | b`."""
    writes: list[str] = []
    """The files that its output is sent to."""
    merged: bool = False
    """Its standard error goes where its standard output does, so the two are in order."""
    hidden: bool = False
    """Some of what it prints goes to a file or a variable."""
    conditional: bool = False
    """It may not have run at all, like `b` in `a || b` and in `if a; then b; fi`."""
    fallback_for: int | None = None
    """The chain that has failed if this part runs, like that of `a` for `b` in `a || b`."""
    repeated: bool = False
    """It is in a loop."""
    input: str = ""
    """The text of its heredoc."""
    folder: str = ""
    """Where the `cd` commands before it have led. Empty for the folder in which the line started."""

    @property
    def name(self) -> str:
        """The program, as it was typed."""
        return self.words[0] if self.words else ""


def parse(command: str) -> list[Part] | None:
    """The parts in the order in which they run, or None if the line is too long or is not valid shell."""
    if len(command) > MAX_COMMAND:
        return None
    if _ONLY_WORDS.fullmatch(command):  # Splitting is far cheaper than parsing.
        return [Part(command.split(), decisive=True, chain=MAIN_CHAIN)]

    if is_powershell(command):
        command = as_posix(command)

    from tree_sitter import Parser

    root = Parser(_bash()).parse(command.encode(errors="replace")).root_node
    if root.has_error:
        return None
    walker = _Walker(
        pipefail="pipefail" in command,
        stops_on_error="set -" in command and _STOPS_ON_ERROR.search(command) is not None,
    )
    try:
        walker.walk(root, decisive=True, chain=MAIN_CHAIN, depth=0)
    except _TooDeep:
        return None
    return walker.parts


@cache
def _bash() -> "Language":
    """The grammar. It is loaded on first use, since a command that only reads the index never needs it."""
    import tree_sitter_bash
    from tree_sitter import Language

    return Language(tree_sitter_bash.language())


class _TooDeep(Exception):
    """The line nests further than `_MAX_DEPTH`."""


class _Walker:
    """Collects the parts of a syntax tree. Each node hands `decisive` and `chain` down to those that inherit them."""

    def __init__(self, *, pipefail: bool, stops_on_error: bool) -> None:
        self.parts: list[Part] = []
        self._pipefail = pipefail
        self._stops_on_error = stops_on_error
        self._last_chain = MAIN_CHAIN
        self._visited: tuple[str, ...] = ("",)
        self._variables: dict[str, str] = {}

    def walk(self, node: "Node", decisive: bool, chain: int, depth: int) -> None:
        if depth > _MAX_DEPTH:
            raise _TooDeep
        kind = node.type
        if kind == "command":
            self._add_command(node, decisive, chain)
            return
        if kind in _NOT_RUN:
            return
        if kind in ("variable_assignment", "for_statement"):
            self._assign(node)
        visited = self._visited
        parts_before = len(self.parts)
        children = [child for child in node.children if child.type != "comment"]
        if kind == "list":
            self._walk_list(children, decisive, chain, depth + 1)
        elif kind == "pipeline":
            self._walk_pipeline(children, decisive, chain, depth + 1)
        elif kind == "redirected_statement":
            self._walk_redirected(children, decisive, chain, depth + 1)
        elif kind == "if_statement":
            self._walk_if(children, depth + 1)
        elif kind in _SEQUENCES:
            self._walk_sequence(children, decisive, chain, depth + 1)
        else:
            # The exit status of `if pytest; then ...`, `! pytest` or a loop is not that of a command inside.
            for child in children:
                if child.is_named:
                    self._walk_apart(child, depth + 1)
        if kind in _SUBSHELLS:
            self._visited = visited
        if kind in _LOOPS or kind in ("command_substitution", "case_statement"):
            for part in self.parts[parts_before:]:
                part.repeated |= kind in _LOOPS
                part.hidden |= kind == "command_substitution"
                part.conditional |= kind == "case_statement"

    def _add_command(self, command: "Node", decisive: bool, chain: int) -> None:
        words = []
        for node in (command.child_by_field_name("name"), *command.children_by_field_name("argument")):
            if node is None:
                continue
            word = self._expanded(node)
            if self._variables and _is_bare_variable(node):
                words += word.split()  # `files="a.py b.py"; rm $files`
            else:
                words.append(word)
        part = Part(words, decisive, chain, folder=self._visited[-1])
        self.parts.append(part)
        if part.name in CHANGES_FOLDER:
            self._visited = after_change(self._visited, words)

    def _assign(self, node: "Node") -> None:
        """Remember the value of `file=cart.py`. That of `file=$(ls)` or of a loop's variable is not known."""
        name = node.child_by_field_name("name") or node.child_by_field_name("variable")
        value = node.child_by_field_name("value")
        if name is None:
            return
        text = self._expanded(value) if value and node.type == "variable_assignment" else ""
        if text and len(text) <= _MAX_VALUE_CHARACTERS and not any(sign in text for sign in ("(", "`", "$?")):
            self._variables[_unquoted(name)] = text
        else:
            self._variables.pop(_unquoted(name), None)

    def _expanded(self, node: "Node") -> str:
        """The word without its quotes, and with the values of the variables that the line has set."""
        word = _unquoted(node)
        if not self._variables or node.type == "raw_string":
            return word
        return _VARIABLE.sub(lambda match: self._variables.get(match[1] or match[2], match[0]), word)

    def _walk_apart(self, node: "Node", depth: int) -> None:
        """Walk a node about which neither the line's exit status nor the parts around it say anything."""
        self._last_chain += 1
        self.walk(node, decisive=False, chain=self._last_chain, depth=depth)

    def _walk_list(self, children: list["Node"], decisive: bool, chain: int, depth: int) -> None:
        left, operator, *_ = children
        right = children[-1]
        if operator.type == "&&":
            self.walk(left, decisive, chain, depth)
            self.walk(right, decisive, chain, depth)
            return
        left_chain = self._last_chain + 1
        self._walk_apart(left, depth)  # `pytest || true` exits 0 whatever the tests did.
        self._walk_branch(right, depth, fallback_for=left_chain)

    def _walk_if(self, children: list["Node"], depth: int) -> None:
        """`if a; then b; else c; fi` is much like `a && b || c`, but says nothing by its exit status."""
        condition, *branches = [child for child in children if child.is_named]
        chain = self._last_chain + 1
        self._walk_apart(condition, depth)
        for index, branch in enumerate(branches):
            parts_before = len(self.parts)
            self._walk_branch(branch, depth, fallback_for=chain if branch.type == "else_clause" else None)
            if index == 0 and branch.type == "command":
                self.parts[parts_before].chain = chain

    def _walk_branch(self, node: "Node", depth: int, fallback_for: int | None) -> None:
        parts_before = len(self.parts)
        self._walk_apart(node, depth)
        for part in self.parts[parts_before:]:
            part.conditional = True
            if part.fallback_for is None:
                part.fallback_for = fallback_for

    def _walk_sequence(self, children: list["Node"], decisive: bool, chain: int, depth: int) -> None:
        """Statements after each other exit like the last of them, or after `set -e` like the first that fails."""
        statements = [child for child in children if child.is_named]
        for statement in statements:
            gives_status = self._stops_on_error or statement == statements[-1]
            if gives_status and not _runs_in_background(statement):
                self.walk(statement, decisive, chain, depth)
            else:
                self._walk_apart(statement, depth)

    def _walk_pipeline(self, children: list["Node"], decisive: bool, chain: int, depth: int) -> None:
        """A pipeline exits like its last stage, or after `set -o pipefail` like any that fails."""
        stages = [child for child in children if child.is_named]
        for index, stage in enumerate(stages):
            parts_before = len(self.parts)
            self.walk(stage, decisive, chain, depth)
            in_stage = self.parts[parts_before:]
            # The grammar reads `a && b 2>&1 | c` as a pipe from the whole list, but only `b` feeds it.
            if stage.type == "redirected_statement" and stage.children[0].type == "list":
                in_stage = in_stage[-1:]
            loses_status = index < len(stages) - 1 and not self._pipefail
            for part in in_stage:
                if index > 0:
                    part.fed = True
                if loses_status:
                    part.piped = True
                    part.decisive = False

    def _walk_redirected(self, children: list["Node"], decisive: bool, chain: int, depth: int) -> None:
        statement, *redirects = children
        parts_before = len(self.parts)
        self.walk(statement, decisive, chain, depth)
        if len(self.parts) == parts_before:
            return
        # The grammar reads `a && b > log` as a redirection of the whole list, but it is only that of `b`.
        first = len(self.parts) - 1 if statement.type in ("list", "pipeline") else parts_before
        redirected = self.parts[first:]
        pending = deque(redirects)
        while pending:
            node = pending.popleft()
            if node.type == "heredoc_redirect":
                # The grammar puts the rest of the line inside the heredoc's node: `cat <<EOF > a.py && pytest`.
                pending.extend(node.named_children)
            elif node.type in _STATEMENTS:
                self._walk_after_heredoc(node, redirected[-1], depth)
            elif node.type == "heredoc_body":
                redirected[-1].input = _unquoted(node)
            elif node.type == "file_redirect":
                _redirect(redirected, [self._expanded(child) for child in node.children])

    def _walk_after_heredoc(self, node: "Node", reader: Part, depth: int) -> None:
        """Walk the `b` of `a <<EOF && b`, `a <<EOF || b` or `a <<EOF | b`."""
        operator = node.prev_sibling
        parts_before = len(self.parts)
        if operator is not None and operator.type == "&&":
            self.walk(node, reader.decisive, reader.chain, depth)
            return
        self._walk_apart(node, depth)
        reader.decisive = False
        if node.children[0].type == "|" and len(self.parts) > parts_before:
            reader.piped = True
            self.parts[parts_before].fed = True


def _runs_in_background(statement: "Node") -> bool:
    following = statement.next_sibling
    return following is not None and following.type == "&"


def _redirect(parts: list[Part], words: list[str]) -> None:
    """Note a redirection of these parts, such as `> out.log`, `2> /dev/null` or `2>&1`."""
    if words[:3] == [_STANDARD_ERROR, ">&", "1"]:
        for part in parts:
            part.merged = True
    elif len(words) >= 2 and words[-2] in _WRITING_OPERATORS:
        for part in parts:
            part.hidden = True
        if words[0] != _STANDARD_ERROR:
            parts[-1].writes.append(words[-1])


def _is_bare_variable(node: "Node") -> bool:
    return node.type in ("simple_expansion", "expansion", "command_name") and (node.text or b"").startswith(b"$")


def _unquoted(node: "Node") -> str:
    text = (node.text or b"").decode(errors="replace")
    kind = node.type
    if kind in _QUOTED:
        return text[1:-1]
    if kind in _PARTLY_QUOTED:
        return text.replace('"', "").replace("'", "")
    return text
