"""An agent's message as one line of plain words, for a card, a terminal or a notification."""

import json
import re

from watchfloor.model.patterns import lazy_pattern
from watchfloor.model.values import mapping, one_line, string

READ_CHARACTERS = 1500
"""So much of a message is looked at. It may open with a table or a block of code, which gives no words."""

_FENCED = lazy_pattern(r"(?P<fence>```+|~~~+)(?:[\w+-]*\n)?(?P<code>.*?)(?:(?P=fence)|\Z)", re.DOTALL)
_INLINE_CODE = lazy_pattern(r"(?P<ticks>``?)(?P<code>.+?)(?P=ticks)")
# A rule, a row of a table, Codex's `::git-commit{…}`, or the frame of Claude Code's "★ Insight ─────".
_LINE_WITHOUT_WORDS = lazy_pattern(r"[-*_=:\s]{3,}$|\|.*|::[a-z-]+\{.*|.*─{5}.*")
_LINE_START = lazy_pattern(r"(?:>\s*)*(?:(?P<heading>#{1,6}\s+)|(?P<bullet>[-*+]\s+(?:\[[ xX]\]\s+)?))?")
_LINK = lazy_pattern(r"!?\[(?P<words>[^\[\]]*)\]\((?:[^()]|\([^()]*\))*+(?:\)|$)")
_BRACKETED_ADDRESS = lazy_pattern(r"<(?P<address>https?://[^<>\s]+)>")
_COMMENT = lazy_pattern(r"<!--.*?(?:-->|\Z)", re.DOTALL)
# What these hold is for the program or for the model itself.
_HIDDEN_ELEMENT = lazy_pattern(
    r"<(?P<name>think|thinking|system-reminder|oai-mem-citation)>.*?(?:</(?P=name)>|\Z)", re.DOTALL
)
_TAG = lazy_pattern(r"""<(?P<slash>/?)(?P<name>[A-Za-z][\w:-]*)(?:\s+[\w:-]+=(?:"[^"<>]*"|'[^'<>]*'))*+\s*/?>""")
_EMPHASIS = lazy_pattern(r"(?<![\w*])(?P<mark>[*_])(?P<words>[^\s*_](?:[^*_]{0,300}[^\s*_])?)(?P=mark)(?![\w*])")
_STRONG = lazy_pattern(r"(?<![/*])\*\*+(?!/)|~~")  # Not the stars of `src/**/*.py`.
_JSON_START = lazy_pattern(r"""\{\s*"[^"\n]{1,80}"\s*:|\[\s*\{\s*\"""")
_TELLING_FIELDS = ("message", "error", "summary", "title", "description", "detail", "overall_explanation", "result")
_TELLING_TEXT = lazy_pattern(rf'"(?:{"|".join(_TELLING_FIELDS)})"\s*:\s*"(?P<words>(?:[^"\\]|\\.)*+)')
# Inline code is swapped for one character of this private range while the rest is cleaned.
_FIRST_STAND_IN = 0xF0000
_STAND_IN = lazy_pattern("[\U000f0000-\U000f0fff]")


def plain_line(message: str, length: int) -> str:
    """The start of the message without Markdown's marks, tags, JSON, tables and blocks of code.

    What stands in inline code is kept as it is: `<div>` or `__init__` is then what the agent speaks of.
    """
    text = _HIDDEN_ELEMENT.sub("", _COMMENT.sub("", _STAND_IN.sub("", message[:READ_CHARACTERS])))
    words = _words(_FENCED.sub("\n\n", text))
    if not words and (block := _FENCED.search(text)):
        # A reply such as "Build: PASSED" may be nothing but a block.
        words = _without_json(block["code"])
    if not words and text.lstrip().startswith("|"):
        words = _words(text.replace("|", " "))
    return one_line(words, length)


def _words(text: str) -> str:
    lines = [line.strip() for line in text.splitlines()]
    text = "\n".join(line for line in lines if not _LINE_WITHOUT_WORDS.match(line))
    codes: dict[int, str] = {}

    def stand_in(found: re.Match[str]) -> str:
        number = _FIRST_STAND_IN + len(codes)
        codes[number] = found["code"].strip()
        return chr(number)

    text = _without_json(_INLINE_CODE.sub(stand_in, text).replace("`", ""))
    text = _without_tags(_BRACKETED_ADDRESS.sub(r"\g<address>", text))
    return _joined(text.splitlines()).translate(codes)


def _joined(lines: list[str]) -> str:
    """A heading or an item of a list has no full stop, so a dot keeps it apart from what follows."""
    joined = ""
    follows_break = False
    for line in lines:
        start = _LINE_START.match(line.strip())
        assert start  # Every part of the pattern is optional.
        words = _without_marks(line.strip()[start.end() :])
        stands_alone = bool(start["heading"] or start["bullet"])
        if words and joined:
            needs_dot = (follows_break or stands_alone) and joined[-1] not in ".:!?,;…"
            joined += " · " if needs_dot else " "
        joined += words
        follows_break = stands_alone or not words
    return joined


def _without_marks(line: str) -> str:
    line = _LINK.sub(r"\g<words>", line)
    return _EMPHASIS.sub(r"\g<words>", _STRONG.sub("", line)).strip()


def _without_tags(text: str) -> str:
    def replacement(tag: re.Match[str]) -> str:
        # `Vec<String>` is a type, and "wrapped it in a <div>" speaks of a tag.
        follows_word = text[: tag.start()].rstrip(" ")[-1:].isalnum()
        is_meant = follows_word and not tag["slash"] and tag["name"] != "br" and f"</{tag['name']}>" not in text
        return tag[0] if is_meant else " "

    return _TAG.sub(replacement, text)


def _without_json(text: str) -> str:
    """`API Error: 401 {"error": {"message": "Expired"}}` becomes `API Error: 401 Expired`."""
    kept = ""
    while start := _JSON_START.search(text):
        kept += text[: start.start()]
        rest = text[start.start() :]
        try:
            value, end = json.JSONDecoder().raw_decode(rest)
        except (ValueError, RecursionError):  # It was cut off.
            telling = _TELLING_TEXT.search(rest)
            return kept + (telling["words"].replace("\\n", " ").replace('\\"', '"') if telling else "")
        kept += _telling_words(value)
        text = rest[end:]
    return kept + text


def _telling_words(value: object) -> str:
    fields = mapping(value)
    for name in _TELLING_FIELDS:
        if name in fields and (words := string(fields[name]) or _telling_words(fields[name])):
            return words
    return ""


def telling_part(reply: str, length: int) -> str:
    """The part of a reply to make a line of: the question on which a long one ends, and otherwise its start."""
    end = reply[-length:].rstrip("*_ \r\n")
    if len(reply) <= length or not end.endswith("?"):
        return reply[:READ_CHARACTERS]
    # The first piece of the end is cut off, and may be half a secret.
    _, *whole_lines = end.split("\n")
    if whole_lines:
        return whole_lines[-1]
    _, _, whole_sentences = end.partition(". ")
    return whole_sentences or reply[:READ_CHARACTERS]
