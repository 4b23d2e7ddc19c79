"""What can stand between a name and its value, in settings, code, markup, command lines and prose."""

import re
from enum import Enum, auto

from watchfloor.model.patterns import lazy_pattern


class Link(Enum):
    """How a name and what follows it are joined. Each is a group of `_LINK`, or is told apart in `kind_of`."""

    FIELD = auto()
    """`name: API_KEY`, and then `value: abc`."""
    ASSIGNMENT = auto()
    """`token = abc`, `token := abc`, `token: str = abc` or `'token' => abc`."""
    TIGHT = auto()
    """`TOKEN=abc`, without spaces."""
    DEFAULT = auto()
    """`${TOKEN:-abc}`."""
    BLOCK = auto()
    """YAML's `token: |`, with the value below."""
    LABEL = auto()
    """`token: abc`."""
    ELEMENT = auto()
    """`<token>abc</token>`."""
    OPTION = auto()
    """`--token abc`."""
    BELOW = auto()
    """`token:`, with the value on a later line."""
    BESIDE = auto()
    """`getenv("TOKEN", "abc")`, `env.TOKEN || "abc"`, or the next cell of a table."""
    SENTENCE = auto()
    """`The token for the shop is abc`."""
    ARGUMENT = auto()
    """`setToken("abc")`."""
    SPACE = auto()
    """`token abc`."""

    @property
    def is_loose(self) -> bool:
        """Whether what follows the name is mostly something other than its value."""
        return self in (Link.BELOW, Link.BESIDE, Link.SENTENCE, Link.ARGUMENT, Link.SPACE)


_GAP = r"[ \t]{0,60}+"
_QUOTE = r"""\\{0,7}+ ["'`]"""
_MARGIN = r"(?: [^\s:]{1,100}+:\d{1,7}: | [ ]{0,8}+\d{1,7}+[→\t:-] | [+-] )?+"
"""What `grep`, a numbered read or a diff puts before each line."""
_NEXT_LINE = rf"(?: {_GAP} (?: \n{{1,2}}+ {_MARGIN} ){{1,3}}+ {_GAP} )"
_END_OF_BOLD = r"(?: \*\*? | __ | </b> | </strong> )"

_END_OF_NAME_FIELD = r"""(?: (?:[ ]?[:=])? [ ]? \{ | , (?:[ ]?"type":[ ]?"\w{1,12}",)? | > | </key> | </name> )?+"""
_INPUT_TYPE = r"""(?: [ ]type="\w{1,12}" )?"""
_VALUE_FIELD = rf"""
      (?: -- | {_QUOTE} )? (?i: (?:parameter|secret)?value | default | content ) (?:{_QUOTE})? {_GAP} [:=] [ ]?
    | --(?:value|body)[ ] | <value> | <string>
"""
_TYPE = r"(?: \??: [ ]? [&A-Za-z][\w.\[\]<>|&'? ]{0,30} (?=[ ]=[ ]) | [ ]string | \[\d{0,4}\] )?"
_ASIDE = r"(?: [ ] \( [\w ]{1,30} \) )?"
_SEPARATOR = r"(?: [,│—→] | \|\|? | \?\? | [=!]==? | -> | (?<=[ ])-(?=[ ]) | </td><td> )"
_OWNER = r"[ ](?:for|of) (?:[ ]\S{1,60}?){1,3}?"
_CHANGE = r"(?:[ ](?:is|was|has|been)){1,2} [ ](?:set|reset|changed)"

# The first that fits is taken.
_LINK = lazy_pattern(
    rf"""
    (?: {_QUOTE} \]? | \] | {_END_OF_BOLD} )?+  # The end of "token", user[token] or **Token**
    (?: (?P<FIELD> {_END_OF_NAME_FIELD} {_INPUT_TYPE} (?: {_NEXT_LINE} | [ ]{{0,3}}+ ) (?: {_VALUE_FIELD} ) )
      | (?P<ASSIGNMENT> {_TYPE} {_GAP} (?: => | [:?+]?= | <- ) (?!=) {_GAP} )
      | (?P<DEFAULT> :- (?= (?P<default> [^\s}}]{{1,200}}+ ) \}} ) )
      | (?P<BLOCK> : [ ] [|>][+-]? (?: {_NEXT_LINE} | [ ] ) )
      | (?P<BELOW> [ ]? [:=] {_END_OF_BOLD}? {_NEXT_LINE} (?: ```\w{{0,12}} {_NEXT_LINE} )? )
      | (?P<LABEL> {_ASIDE} {_GAP} [:：] (?!:) (?: {_END_OF_BOLD} (?=[ ]) )? {_GAP} (?:<code>)? )
      | (?P<ELEMENT> (?: [ ][\w:]{{1,20}}="[^"\n]{{0,100}}" )? > (?:<!\[CDATA\[)? {_NEXT_LINE}? )
      | (?P<BESIDE> \)? {_GAP} {_SEPARATOR} {_GAP} )
      | (?P<SENTENCE> (?: {_OWNER} | {_CHANGE} )? (?: [ ](?:is|was|to|as|or) (?:[ ]now)? :? | : ) [ ] )
      | (?P<ARGUMENT> (?: (?:[ ]\}})? \)\.fill )? \( (?={_QUOTE}) )
      | (?P<SPACE> [ \t] {_GAP} (?: \\\n {_GAP} )? )
    )
    """,
    re.VERBOSE,
)


def link_at(text: str, end_of_name: int) -> re.Match[str] | None:
    """What joins a name to the text after it, if anything does. A value would start at its end."""
    return _LINK.match(text, end_of_name)


def kind_of(link: re.Match[str], name: str) -> Link:
    """Which kind the result of `link_at` is."""
    kind = Link[str(link.lastgroup)]
    if link.group() == "=":
        return Link.TIGHT
    if kind is Link.SPACE and name.startswith("-"):
        return Link.OPTION
    return kind
