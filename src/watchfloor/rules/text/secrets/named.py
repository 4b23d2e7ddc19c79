"""Finding telling names, and where the value after each starts and ends. `settings` judges that value."""

import re
from collections.abc import Iterator

from watchfloor.model.patterns import lazy_pattern
from watchfloor.rules.text.secrets import settings, values
from watchfloor.rules.text.secrets.links import Link, kind_of, link_at
from watchfloor.rules.text.secrets.names import TELLING_PART, TELLING_STARTS, Secrecy, secrecy
from watchfloor.rules.text.secrets.settings import JUDGED_CHARACTERS, Setting
from watchfloor.rules.text.secrets.spans import Span

_END_OF_NAME = lazy_pattern(rf"(?:{TELLING_PART})[a-z0-9_-]{{0,40}}+")
_START_OF_NAME = lazy_pattern(r"[\w-]{0,60}+(?: (?:ipa|ssecca|terces|etavirp)\b)?", re.IGNORECASE | re.ASCII)
"""It is matched backwards, and takes in the first word of `API key`, `access key`, `secret key` and `private key`."""
_LONGEST_START_OF_NAME = 70

# A quote may be escaped, as in JSON inside JSON. It then ends only at one that is escaped as often.
_QUOTED = lazy_pattern(
    r"""
    (?: [bru@$] | (?:Secret\w{0,6}|String::from|Some|\[\]byte) \( | \[\s{0,60}+ )?
    (?P<quote> (?P<triple> \"\"\" | ''' ) | \\{0,7}+ ["'`] | \*\*(?=\w) | [“‘] )
    (?(triple) \s{0,60}+ )
    (?P<value> (?: (?<=\w)''(?=\w) | (?!(?P=quote)) (?: \\++.? | [^\n”’] ) )*+ )
    """,
    re.VERBOSE,
)
_NEXT_IN_LIST = lazy_pattern(r"""\\{0,7}+["'],\s{0,60}+""")
# A value without quotes may hold any sign, but not one that starts the next setting or closes the text around it.
_BARE = lazy_pattern(
    r"""
    (?P<value>
      (?: [^\s"'`\\<&;,] | \\(?!\\{0,6}+["'\s]) | ["'`](?=\w{4}) | <(?!/|br\b) | &(?!&) (?![\w.\[\]-]{1,30}=)
        | [;,] (?=[^\s"'\\]) (?![A-Za-z][\w ]{1,24}[=:])  # Not the end of a setting in Password=abc;User Id=app
      )++ )
    """,
    re.VERBOSE,
)
# In `input("Password: ")` and `"token=" + token`, the quote ends a text and opens none.
_AFTER_A_TEXT = lazy_pattern(r"\s|[),;+.\]}%](?:[;,]?[\s\"')]|$|\w{1,30}[(),;+.])")
_PHRASE = lazy_pattern(r"[a-z]{3,12}(?: [a-z]{3,12}){3,23}(?=\n|\Z)")
_SHORT_PHRASE = lazy_pattern(r"(?P<first>[a-z]{3,12})(?: [a-z\d]{3,12}){2}(?=\n|\Z)")
_ENDS_LINE = lazy_pattern(r"[ \t]{0,60}+(?:\n|\Z|(?<= )#)")


def named_values(text: str) -> Iterator[Span]:
    """Each secret value, without its name and its quotes.

    A value is judged by its start, and only a secret is read to its end. So no long text is read twice.
    """
    # `str.lower` may change a text's length, and a search that ignores case is several times slower.
    lowered = text.encode("ascii", "replace").lower().decode()
    position = 0
    for start in _telling_starts(lowered):
        if start < position or not (end_of_name := _END_OF_NAME.match(lowered, start)):
            continue
        position = end_of_name.end()
        name = text[_start_of_name(text, start) : position]
        if secrecy(name) and (link := link_at(text, position)):
            for span in _values_after(text, name, link):
                position = span.end
                yield span


def _telling_starts(lowered: str) -> list[int]:
    """Where a telling part may start. To find each by itself takes half the time of one pattern for them all."""
    starts = []
    for part in TELLING_STARTS:
        start = lowered.find(part)
        while start >= 0:
            starts.append(start)
            start = lowered.find(part, start + 1)
    return sorted(starts)


def is_secret_argument(name: str, value: str) -> bool:
    """For a name and a text that are apart already, as in a tool's arguments."""
    if not secrecy(name):
        return False
    return settings.is_secret_text(Setting(name, Link.LABEL, value[:JUDGED_CHARACTERS].strip()))


def _start_of_name(text: str, inside: int) -> int:
    backwards = text[max(0, inside - _LONGEST_START_OF_NAME) : inside][::-1]
    found = _START_OF_NAME.match(backwards)
    return inside - len(found.group()) if found else inside


def _values_after(text: str, name: str, link: re.Match[str]) -> Iterator[Span]:
    start = link.end()
    kind = kind_of(link, name)
    if kind is Link.DEFAULT:
        if settings.is_secret_text(Setting(name, kind, link["default"])):
            yield Span(*link.span("default"))
    elif quoted := _QUOTED.match(text, start, start + JUDGED_CHARACTERS):
        if _is_secret_in_quotes(Setting(name, kind, quoted["value"]), quoted["quote"]):
            yield from _quoted_values(text, start)
    elif span := _secret_without_quotes(text, start, name, kind):
        yield span


def _is_secret_in_quotes(setting: Setting, quote: str) -> bool:
    if _AFTER_A_TEXT.match(setting.value):
        return False
    if quote == "`" and setting.link is Link.LABEL and setting.secrecy is not Secrecy.SURE:
        setting = setting._replace(link=Link.SENTENCE)  # The tests pass: `npm test`
    return settings.is_secret_text(setting)


def _quoted_values(text: str, start: int) -> Iterator[Span]:
    """One value or, in `["abc", "def"]`, each of them."""
    is_list = text.startswith("[", start)
    while quoted := _QUOTED.match(text, start):
        yield Span(*quoted.span("value"))
        comma = _NEXT_IN_LIST.match(text, quoted.end())
        if not (is_list and comma):
            return
        start = comma.end()


def _secret_without_quotes(text: str, start: int, name: str, link: Link) -> Span | None:
    phrase = _PHRASE.match(text, start)
    if not phrase and link is Link.TIGHT and name.isupper():
        # The first word of `PGPASSWORD=hunter psql shop` is masked by itself, but an ordinary one would not be.
        phrase = _SHORT_PHRASE.match(text, start)
        if phrase and not values.is_ordinary_word(phrase["first"]):
            phrase = None
    if phrase and settings.is_secret_phrase(Setting(name, link, phrase.group())):
        return Span(*phrase.span())

    beginning = _BARE.match(text, start, start + JUDGED_CHARACTERS)
    if beginning is None:
        return None
    ends_line = _ENDS_LINE.match(text, beginning.end()) is not None
    if not settings.is_secret_word(Setting(name, link, beginning.group(), ends_line)):
        return None
    whole = _BARE.match(text, start) or beginning
    return Span(start, start + len(settings.without_punctuation(whole.group())))
