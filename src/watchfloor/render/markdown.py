"""Markdown to HTML that loads nothing: raw HTML is shown as text, and so are images."""

from functools import cache, lru_cache
from typing import TYPE_CHECKING

from linkify_it import LinkifyIt
from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup

from watchfloor.render.colouring import is_quick_to_colour
from watchfloor.render.directives import directive_rule
from watchfloor.render.figures import plain

if TYPE_CHECKING:
    from pygments.lexer import Lexer

# Parsing and highlighting are slow, and one huge message must not hold up its page.
_MAX_PARSED_CHARACTERS = 50_000
_MAX_HIGHLIGHTED_CHARACTERS = 10_000
# These two keep the caches small, whatever the records hold.
_MAX_REMEMBERED_CHARACTERS = 4000
_MAX_LANGUAGE_CHARACTERS = 40


def to_html(text: str) -> Markup:
    """A prompt or a reply as HTML that is safe to put in a page. A very long one is shown unformatted."""
    if len(text) <= _MAX_REMEMBERED_CHARACTERS:
        return _render_remembered(text)
    return _render(text)


def has_markup(text: str) -> bool:
    """Whether another program that renders this Markdown might run or fetch something. When in doubt, it might."""
    if len(text) > _MAX_PARSED_CHARACTERS:
        return True
    if "![" in text or "javascript:" in text.lower():
        return True
    if "<" not in text:
        return False
    # Only a parser can tell the tag in "a <b> c" from the harmless "a < b" or "`Vec<u8>`".
    return any(_holds_html(block) for block in MarkdownIt("commonmark").parse(text))


def _holds_html(block: Token) -> bool:
    tokens = [block, *(block.children or ())]
    return any(token.type.startswith("html") for token in tokens)


@lru_cache(maxsize=256)
def _render_remembered(text: str) -> Markup:
    """A tab that follows a session asks for its last rows again at every change."""
    return _render(text)


def _render(text: str) -> Markup:
    text = plain(text)
    if len(text) > _MAX_PARSED_CHARACTERS:
        return Markup("<pre>{}</pre>").format(text)

    parser = _parser()
    blocks = parser.parse(text)
    for block in blocks:
        # A table's alignment is an inline style, which the pages' content policy would refuse.
        block.attrs.pop("style", None)
        if block.type in ("heading_open", "heading_close"):
            _demote_heading(block)
        for token in block.children or ():
            if token.type == "link_open":
                _confine_link(token)
    return Markup(parser.renderer.render(blocks, parser.options, {}))


def _demote_heading(tag: Token) -> None:
    """A reply's `# Summary` becomes a bold paragraph, so that it stays out of the page's own outline."""
    tag.tag = "p"
    tag.attrs = {"class": "heading"} if tag.type == "heading_open" else {}


def _confine_link(link: Token) -> None:
    """Only a link to the web stays a link. `[cart.py](/work/shop/cart.py)` would lead into the console."""
    target = str(link.attrs["href"])
    if target.startswith(("https://", "http://")):
        link.attrs = {"href": target, "rel": "noreferrer"}
    else:
        link.attrs = {"title": target}


@cache
def _parser() -> MarkdownIt:
    # Unlike "commonmark", this preset escapes raw HTML and knows tables.
    parser = MarkdownIt("js-default", {"breaks": True, "linkify": True, "highlight": _highlight}).disable("image")
    # Only an address that starts with http or https is made a link. `cart.py` would pass for a site in Paraguay.
    other_schemes = dict.fromkeys(("ftp:", "mailto:", "//"))
    parser.linkify = LinkifyIt(other_schemes, {"fuzzy_link": False, "fuzzy_email": False})
    parser.block.ruler.before("lheading", "directive", directive_rule, {"alt": ["paragraph"]})
    return parser


def _highlight(code: str, language: str, _attributes: str) -> str:
    """A block of code as coloured HTML. An empty answer tells the parser to escape the code itself."""
    if not language or len(code) > _MAX_HIGHLIGHTED_CHARACTERS or not is_quick_to_colour(code):
        return ""
    lexer = _lexer(language[:_MAX_LANGUAGE_CHARACTERS])
    if lexer is None:
        return ""

    # Pygments is slow to import, and many pages have no code.
    from pygments import highlight
    from pygments.formatters.html import HtmlFormatter

    return str(highlight(code, lexer, HtmlFormatter(nowrap=True)))


@lru_cache(maxsize=64)
def _lexer(language: str) -> "Lexer | None":
    from pygments.lexers import get_lexer_by_name

    try:
        return get_lexer_by_name(language)
    except ValueError:
        return None
