"""Marking the words of a search hit in the row that it leads to."""

import html
import re
import unicodedata
from collections import deque
from collections.abc import Iterator

from markupsafe import Markup, escape

from watchfloor.render.figures import plain
from watchfloor.rules.text.words import Query, Span

_MAX_MARKS = 500
"""In one text. A long output may hold a common word a hundred thousand times."""
# In what we draw, each `<` and `>` of the text or of an attribute is escaped, so this finds exactly the tags.
_TAG = re.compile(r"(<[^>]*>)")


def marked(content: str, words: str | None) -> str:
    """Text, or HTML that we drew, with the matches of the search query `words` in `<mark>`.

    A match may run across tags, as `not a repository` does in `not a <code>repository</code>`. Each piece is marked.
    """
    if not words:
        return content
    if not isinstance(content, Markup):
        content = escape(plain(content))

    # Splitting gives text and tags by turns.
    pieces = _TAG.split(str(content))
    texts = [unicodedata.normalize("NFC", html.unescape(piece)) for piece in pieces[::2]]
    spans = deque(Query(words).marks("".join(texts))[:_MAX_MARKS])
    pieces[::2] = _with_marks(texts, spans)
    return Markup("".join(pieces))


def _with_marks(texts: list[str], spans: deque[Span]) -> Iterator[str]:
    """Each text as HTML. The spans count from the start of the first, and are used up."""
    offset = 0
    for text in texts:
        drawn = []
        drawn_until = 0
        while spans:
            start, end = (place - offset for place in spans[0])
            if start >= len(text):
                break
            start = max(start, 0)
            drawn += [escape(text[drawn_until:start]), _mark(text[start:end])]
            drawn_until = end
            if end > len(text):
                break  # It goes on in the next text.
            spans.popleft()
        yield "".join(drawn) + str(escape(text[drawn_until:]))
        offset += len(text)


def _mark(text: str) -> str:
    """The white space between two items of a list gets none, as no element but an item may stand there."""
    if not text.strip():
        return text
    return f"<mark>{escape(text)}</mark>"
