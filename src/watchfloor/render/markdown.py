"""Markdown to HTML that loads nothing: raw HTML is shown as text, and so are images."""

from functools import cache, lru_cache
from typing import Any

from markdown_it import MarkdownIt
from markupsafe import Markup

from watchfloor.render.figures import plain

_MAX_MARKDOWN = 50_000
_MAX_REMEMBERED = 4000
_MAX_HIGHLIGHTED = 10_000


@lru_cache(maxsize=64)
def _lexer(language: str) -> Any:
    from pygments.lexers import get_lexer_by_name

    try:
        return get_lexer_by_name(language)
    except ValueError:
        return None


def _highlight(code: str, language: str, _: str) -> str:
    from pygments import highlight
    from pygments.formatters.html import HtmlFormatter

    lexer = _lexer(language[:40]) if language and len(code) <= _MAX_HIGHLIGHTED else None
    return str(highlight(code, lexer, HtmlFormatter(nowrap=True))) if lexer else ""


@cache
def _parser() -> MarkdownIt:
    return MarkdownIt("js-default", {"breaks": True, "highlight": _highlight}).disable("image")


def to_html(text: str) -> Markup:
    # A tab that follows a session asks for its last rows again at every change.
    return _remembered(text) if len(text) <= _MAX_REMEMBERED else _render(text)


@lru_cache(maxsize=256)
def _remembered(text: str) -> Markup:
    return _render(text)


def _render(text: str) -> Markup:
    text = plain(text)
    if len(text) > _MAX_MARKDOWN:
        return Markup("<pre>{}</pre>").format(text)
    parser = _parser()
    parsed = parser.parse(text)
    for token in parsed:
        token.attrs.pop("style", None)  # A table's alignment, which the content policy would refuse.
        if token.type in ("heading_open", "heading_close"):
            token.tag = "p"  # A reply's headings are not the page's.
            token.attrs = {"class": "heading"} if token.nesting > 0 else {}
        for link in (child for child in token.children or () if child.type == "link_open"):
            # A path of the agent's machine would lead into the console.
            outward = str(link.attrs["href"]).startswith(("https://", "http://"))
            link.attrs = {"href": link.attrs["href"], "rel": "noreferrer"} if outward else {"title": link.attrs["href"]}
    return Markup(parser.renderer.render(parsed, parser.options, {}))


def has_markup(text: str) -> bool:
    """Whether another program that renders this Markdown might run or fetch something."""
    if "![" in text or "javascript:" in text.lower() or len(text) > _MAX_MARKDOWN:
        return True
    parsed = MarkdownIt("commonmark").parse(text) if "<" in text else []
    return any(each.type.startswith("html") for token in parsed for each in (token, *(token.children or ())))
