"""Values that are secrets by the name before them, in settings, code, markup, command lines and prose."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from watchfloor.rules.text.secrets import values
from watchfloor.rules.text.secrets.names import TELLING_PART, Secrecy, secrecy
from watchfloor.rules.text.secrets.spans import Span

_END_OF_NAME = re.compile(rf"(?:{TELLING_PART})[a-z0-9_-]{{0,40}}+")
_START_OF_NAME = re.compile(r"[\w-]{0,60}+(?: (?:ipa|ssecca|terces|etavirp)\b)?", re.IGNORECASE | re.ASCII)
"""It is matched backwards, and takes in the first word of `API key`, `access key`, `secret key` and `private key`."""
_LONGEST_START_OF_NAME = 70

# What stands between a name and its value. The first that fits is taken.
_MARGIN = r"(?: [^\s:]{1,100}+:\d{1,7}: | [ ]{0,8}+\d{1,7}+[→\t:-] | [+-] )?+"
"""What `grep`, a numbered read or a diff puts before each line."""
_NEXT_LINE = rf"(?: [ \t]{{0,60}}+ (?: \n{{1,2}}+ {_MARGIN} ){{1,3}}+ [ \t]{{0,60}}+ )"
_LINK = re.compile(
    rf"""
    (?: \\{{0,7}}+["'`] \]? | \*\* | \] )?+  # The end of "token", ["token"], **Token** or user[password]
    (?: (?P<field>                           # name: API_KEY, and then value: abc
            (?: [ ]?[:=][ ]?\{{ | , | > | </(?:key|name)> )?+ (?: {_NEXT_LINE} | [ ]{{0,3}}+ )
            (?: (?:--|\\{{0,7}}+")? (?i:(?:parameter|secret)?value|default|content) (?:\\{{0,7}}+")?
                [ ]{{0,12}}+ [:=] [ ]?
              | --(?:value|body)[ ] | <(?:value|string)> ) )
      | (?P<assignment>
            (?: \??: [ ]? [&A-Za-z][\w.\[\]<>|&' ]{{0,30}} (?=[ ]=[ ]) | [ ](?:string|TEXT) | \[\d{{0,4}}\] )?  # A type
            [ \t]{{0,60}}+ (?: => | :?= | [?+]= | <- ) (?!=) [ \t]{{0,60}}+
          | :- (?=[^\s}}]{{1,200}}+\}}) )    # ${{DB_PASSWORD:-abc}}
      | (?P<block> : [ ] [|>][+-]? (?: {_NEXT_LINE} | [ ] ) )
      | (?P<below> [ ]?[:=] (?:\*\*)? {_NEXT_LINE} (?:```\w{{0,12}} {_NEXT_LINE})? )
      | (?P<label> (?:[ ]\([\w ]{{1,30}}\))? [ \t]{{0,60}}+ [:：] (?!:) (?:\*\*(?=[ ]))? [ \t]{{0,60}}+ )
      | (?P<element> (?:[ ][\w:]{{1,20}}="[^"\n]{{0,100}}")? > (?:<!\[CDATA\[)? {_NEXT_LINE}? )
      | (?P<beside>                          # getenv("TOKEN", "abc"), env.TOKEN || "abc", a table or a sentence
            \)? [ \t]{{0,60}}+ (?: , | \|\|? | │ | \?\? | ===? | !==? | [—→] ) [ \t]{{0,60}}+
          | (?: [ ](?:for|of)(?:[ ][\w.@-]{{1,30}}){{1,3}}? )? (?: [ ](?:is|was|to|as|or)(?:[ ]now)?:? | : ) [ ] )
      | (?P<argument> (?: (?:[ ]\}})? \)\.fill )? \( (?=\\{{0,7}}+["']) )  # setPassword("abc")
      | (?P<space> [ \t]{{1,60}}+ )
    )
    """,
    re.VERBOSE,
)
_LOOSE_LINKS = ("beside", "below", "argument", "space")
"""After these, what follows the name is mostly not its value."""
# A quote may be escaped, as in JSON inside JSON. It then ends only at one that is escaped as often.
_QUOTED = re.compile(
    r"""
    (?: [bru@$] | (?:Secret\w{0,6}|String::from|Some|\[\]byte) \( | \[\s{0,60}+ )?
    (?P<quote> \"\"\" | ''' | \\{0,7}+ ["'`] | \*\*(?=\w) | [“‘] )
    (?P<value> (?: (?!(?P=quote)) (?: \\++.? | [^\n”’] ) )*+ )
    """,
    re.VERBOSE,
)
_NEXT_IN_LIST = re.compile(r"""\\{0,7}+["'],\s{0,60}+""")
_BARE = re.compile(
    r"""
    (?P<value>
      (?: [^\s"'`\\<&;,] | \\(?!\\{0,6}+["'\s]) | ["'`](?=\w{4}) | <(?![/a-z]{2}) | &(?!&) (?![\w.\[\]-]{1,30}=)
        | [;,] (?=[^\s"'\\]) (?![A-Za-z][\w ]{1,24}[=:])  # Not the end of a setting in Password=abc;User Id=app
      )++ )
    """,
    re.VERBOSE,
)
_PHRASE = re.compile(r"[a-z]{3,12}(?: [a-z]{3,12}){3,23}(?=\n|\Z)")
_SENTENCE = re.compile(r"\b(?:the|for|and|not|with|must|should|from|was|are|that|this|when|use|used)\b")
_ENDS_LINE = re.compile(r"[ \t]*+(?:\n|\Z| #)")
_READS_A_SETTING = re.compile(r"(?i)env|config|setting|self|args|key|token|secret|pass|[(\[]\)?$")
# In `input("Password: ")` and `"token=" + token`, the quote ends a text and opens none.
_AFTER_A_TEXT = re.compile(r"\s|[),;+.\]}%](?:[\s\"')]|$|\w{1,30}[(),;+.])")
_IDENTIFIER = re.compile(r"[A-Za-z_$][\w$]*+[!?]?")
_MADE_OF_WORDS = re.compile(r"[a-z][A-Z]|[A-Za-z]_[A-Za-z]")
_JOINED_WORDS = re.compile(r"[A-Za-z]++(?:-[A-Za-z]++)++")
_TELLING = re.compile(r"key|token|secret|pass|pwd|auth|cred", re.IGNORECASE)
_CHOSEN = re.compile(r"[A-Za-z]\d{2}|\d[A-Za-z].*\d|[A-Za-z\d][!@#$%^&*]|[a-z]\d[a-z]|[a-z]{4}\d$")
_NAMES_ANOTHER = re.compile(r"-{0,2}[a-z_-]{2,40}=[^=]")
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)

_JUDGED_CHARACTERS = 200
_SHORTEST_PASSWORD = 3
_SHORTEST_TOKEN = 6
_SHORTEST_KEY = 16


class _Setting(NamedTuple):
    """A name, and the start of what may be its value."""

    name: str
    secrecy: Secrecy
    link: str
    """Which group of `_LINK` joins them. An assignment without spaces is `tight`, and a `--name value` is `option`."""
    value: str
    ends_line: bool = False


def named_values(text: str) -> Iterator[Span]:
    """Each value without its name and its quotes."""
    # `str.lower` may change a text's length, and a search that ignores case is several times slower.
    lowered = text.encode("ascii", "replace").lower().decode()
    position = 0
    while end_of_name := _END_OF_NAME.search(lowered, position):
        position = end_of_name.end()
        start = _start_of_name(text, end_of_name.start())
        name = text[start:position]
        if secrecy(name) and (link := _LINK.match(text, position)):
            for span in _values_after(text, name, link):
                position = span.end
                yield span


def is_secret_argument(name: str, value: str) -> bool:
    """For a name and a text that are apart already, as in a tool's arguments."""
    level = secrecy(name)
    if not level:
        return False
    return _is_secret_text(_Setting(name, level, "label", value[:_JUDGED_CHARACTERS].strip()))


def _start_of_name(text: str, inside: int) -> int:
    backwards = text[max(0, inside - _LONGEST_START_OF_NAME) : inside][::-1]
    found = _START_OF_NAME.match(backwards)
    return inside - len(found.group()) if found else inside


def _values_after(text: str, name: str, link: re.Match[str]) -> Iterator[Span]:
    """A value is judged by its start, and only a secret is read to its end. So no long text is read twice."""
    start = link.end()
    limit = start + _JUDGED_CHARACTERS
    kind = _kind_of_link(name, link)
    if quoted := _QUOTED.match(text, start, limit):
        setting = _Setting(name, secrecy(name), kind, quoted["value"])
        if quoted["quote"] == "`" and kind == "label" and setting.secrecy is not Secrecy.SURE:
            setting = setting._replace(link="beside")  # The tests pass: `npm test`
        if not _AFTER_A_TEXT.match(setting.value) and _is_secret_text(setting):
            yield from _quoted_values(text, start)
    elif bare := _BARE.match(text, start, limit):
        ends_line = _ENDS_LINE.match(text, bare.end(), bare.end() + _JUDGED_CHARACTERS) is not None
        setting = _Setting(name, secrecy(name), kind, bare["value"], ends_line)
        if phrase := _phrase(text, setting, link):
            yield phrase
        elif _is_secret_word(setting):
            yield _bare_value(text, start)


def _kind_of_link(name: str, link: re.Match[str]) -> str:
    if link.group() in ("=", ":-"):
        return "tight"
    if link.lastgroup == "space" and name.startswith("-"):
        return "option"
    return link.lastgroup or ""


def _quoted_values(text: str, start: int) -> Iterator[Span]:
    """One value or, in `["abc", "def"]`, each of them."""
    is_list = text.startswith("[", start)
    while quoted := _QUOTED.match(text, start):
        yield Span(*quoted.span("value"))
        comma = _NEXT_IN_LIST.match(text, quoted.end())
        if not (is_list and comma):
            return
        start = comma.end()


def _bare_value(text: str, start: int) -> Span:
    found = _BARE.match(text, start)
    value = found.group() if found else ""
    return Span(start, start + len(_without_punctuation(value)))


def _without_punctuation(value: str) -> str:
    """A bracket at the end belongs to the value if the value opened it, as in `Summer(2024)`."""
    if any(bracket in value for bracket in "([{"):
        return value.rstrip(".:")
    return value.rstrip(".:)]}")


def _phrase(text: str, setting: _Setting, link: re.Match[str]) -> Span | None:
    """A password of several words without quotes: `SMTP_PASSWORD=abcd efgh ijkl mnop`."""
    if setting.secrecy < Secrecy.LIKELY or setting.link not in ("tight", "label"):
        return None
    if setting.secrecy is Secrecy.LIKELY and not _is_variable(setting):
        return None
    words = _PHRASE.match(text, link.end())
    if not words or _TELLING.search(words.group()) or _SENTENCE.search(words.group()):
        return None
    return Span(*words.span())


def _is_variable(setting: _Setting) -> bool:
    """As in a .env file or before a command, where no value is code."""
    return setting.link == "tight" and setting.name.isupper()


def _is_secret_text(setting: _Setting) -> bool:
    """For a value in quotes, which is no code."""
    value = setting.value
    if not value or values.is_stand_in(value):
        return False
    if setting.secrecy is Secrecy.POSSIBLE:
        return _is_key(setting)
    if setting.link in _LOOSE_LINKS:
        is_sql = setting.name == "PASSWORD" and setting.link == "space"  # CREATE ROLE app PASSWORD 'abc'
        return is_sql or _stands_out(setting)
    if _is_about_secrets(value) or (value == setting.name and setting.secrecy is Secrecy.LIKELY):
        return False
    if setting.secrecy is Secrecy.SURE:
        return len(value) >= _SHORTEST_PASSWORD
    if setting.name.lower() == "pass" and " " in value:
        return False
    return len(value) >= _SHORTEST_TOKEN and not values.is_ordinary_word(value)


def _is_secret_word(setting: _Setting) -> bool:
    """For a value without quotes, which may be code or the next word of a sentence."""
    value = _without_punctuation(setting.value)
    if len(value) < _SHORTEST_PASSWORD or values.is_ordinary_word(value):
        return False
    if values.is_stand_in(value) or values.is_stand_in(setting.value):
        return False
    if setting.name in ("PASS", "Pass") and setting.link != "tight":
        return False  # --- PASS: TestRoute
    is_random = values.has_random_run(value)
    if _is_code(setting) and not (is_random and values.mixes_letters_and_digits(value)):
        return False
    if len(setting.value) == _JUDGED_CHARACTERS and setting.link not in _LOOSE_LINKS:
        return True  # No word is so long.
    if setting.secrecy is Secrecy.POSSIBLE:
        return _is_key(setting)
    if setting.link in _LOOSE_LINKS:
        return _stands_out(setting._replace(value=value))
    if setting.secrecy is Secrecy.LIKELY and len(value) < _SHORTEST_TOKEN and not _is_variable(setting):
        return False
    if is_random or _is_variable(setting):
        return not value.isdigit() or len(value) >= _SHORTEST_TOKEN or setting.secrecy is Secrecy.SURE
    if _IDENTIFIER.fullmatch(value) and not _CHOSEN.search(value):
        return _is_word_in_settings(setting)
    if setting.secrecy is Secrecy.SURE:
        return setting.ends_line or setting.link != "label" or _CHOSEN.search(value) is not None
    if _JOINED_WORDS.fullmatch(value):
        return setting.ends_line  # secret: keyboard-cat
    return values.mixes_letters_and_digits(value)


def _is_code(setting: _Setting) -> bool:
    """`API_KEY=os.getenv(` is code, but `DB_PASSWORD=my.dog.rex` only looks like it."""
    if _is_variable(setting) and not _READS_A_SETTING.search(setting.value):
        return False
    return values.is_code(setting.value)


def _is_word_in_settings(setting: _Setting) -> bool:
    """`password: swordfish` on a line of its own is a setting. `password=user_input,` is code."""
    if setting.link in ("element", "block", "field"):
        return not _is_about_secrets(setting.value)
    if setting.secrecy is not Secrecy.SURE and not setting.name.isupper():
        return False
    if setting.link == "option":
        return True
    if setting.link == "tight":
        return not _TELLING.search(setting.value) and not _MADE_OF_WORDS.search(setting.value)
    if setting.link == "label" and setting.name.isupper():
        return setting.ends_line  # POSTGRES_PASSWORD: shop_password
    return setting.ends_line and not _TELLING.search(setting.value) and not _MADE_OF_WORDS.search(setting.value)


def _is_about_secrets(value: str) -> bool:
    """A label, a message or another name: `"Enter your password"`, `"GITHUB_TOKEN"`."""
    if not _TELLING.search(value) or _CHOSEN.search(value) or values.has_random_run(value):
        return False
    return " " in value or value.istitle() or (value.isupper() and "_" in value)


def _is_key(setting: _Setting) -> bool:
    """For a name that says little, the value has to look like a key."""
    value = setting.value
    if " " in value or "…" in value.rstrip("…"):
        return False
    if setting.link == "space" and "_" not in setting.name:
        return False  # Importing key 24853EC9F655CE80
    if setting.name.lower() in ("sig", "sid", "session") and setting.link != "tight":
        return False
    if setting.name.lower().endswith("cookie") and "=" in value.rstrip("="):
        return False  # It has names and values of its own, which `places` tells apart.
    if _is_variable(setting) and len(value) >= _SHORTEST_KEY and values.mixes_letters_and_digits(value):
        return "SESSION" not in setting.name or not _UUID.search(value)
    if _UUID.search(value) and (setting.name.islower() or "session" in setting.name.lower()):
        return False  # The id of a row or of a session.
    return len(value) >= _SHORTEST_KEY and values.has_random_run(value)


def _stands_out(setting: _Setting) -> bool:
    """For a value that merely follows the name, as in "the password is hunter22" or "the token expired"."""
    value = setting.value
    if " " in value or len(value) < _SHORTEST_TOKEN:
        return False
    if _NAMES_ANOTHER.match(value):
        return False
    if values.has_random_run(value):
        return True
    return setting.secrecy is Secrecy.SURE and _CHOSEN.search(value) is not None and not values.is_code(value)
