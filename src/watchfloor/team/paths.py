"""What is sent of a session or a card when the paths of edited files are to stay on this machine."""

import re
from ntpath import basename  # It takes either kind of slash.

from msgspec.structs import replace

from watchfloor.index.query.sharing import SharedSession
from watchfloor.model.cards import Card

_UNNAMED_EDITS = "Files were edited, and no check ran afterwards"
_WORD = re.compile(r"[\w./\\~@+%-]+")


def session_without_paths(shared: SharedSession) -> SharedSession:
    """It has no files, and its commands, its debt and its closure say `[file]` where they name one of them."""
    names = {basename(file.path) for file in shared.files}
    # These are nothing but a list of paths, which may have spaces or be patterns.
    lists = {each.detail for each in shared.debt if each.kind == "unchecked_edits"}

    def hidden_word(word: re.Match[str]) -> str:
        # A full stop at its end is the sentence's.
        return "[file]" if basename(word[0].rstrip(".")) in names else word[0]

    def hidden(text: str) -> str:
        if text in lists:
            return _UNNAMED_EDITS
        return _WORD.sub(hidden_word, text)

    row = shared.row
    if row.closure:
        row = replace(row, closure=replace(row.closure, why=tuple(map(hidden, row.closure.why))))
    evidence = [
        replace(each, reference=hidden(each.reference), detail=each.detail and hidden(each.detail))
        for each in shared.evidence
    ]
    debt = [replace(each, detail=hidden(each.detail)) for each in shared.debt]
    return replace(shared, row=row, evidence=evidence, debt=debt, files=[])


def card_without_paths(card: Card) -> Card:
    """What an agent is doing, or asks leave to do, is often "Edit" and a path. A claim may name one too."""
    flag = card.flag and replace(card.flag, quote="")
    return replace(card, doing=None, shared_files=[], flag=flag)
