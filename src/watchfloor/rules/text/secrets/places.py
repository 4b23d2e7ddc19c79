"""Secrets that have no name, and are known by where they stand: in an address, a header or a program's options."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from watchfloor.model.patterns import lazy_pattern
from watchfloor.rules.text.secrets import values
from watchfloor.rules.text.secrets.spans import Span


class _Place(NamedTuple):
    """A pattern whose group `secret` is one."""

    pattern: re.Pattern[str]
    hints: tuple[str, ...]
    """It is not tried on a text that has none of these, in lower case."""
    must_look_random: bool


def _place(pattern: str, *hints: str, must_look_random: bool = False) -> _Place:
    return _Place(lazy_pattern(pattern, re.VERBOSE), hints, must_look_random)


# One word of a command line, with or without quotes.
_WORD = (
    r"""(?P<quote> \\?["'] )?+ (?P<secret> (?(quote) (?:(?!(?P=quote))[^\n]){1,400}+ | [^\s"'`\\-][^\s"'`\\]*+ ) )"""
)
# The options before the one that matters, in the same command. It may go on over several lines.
_OPTIONS = r"""(?: [ \t]{1,40}+ (?:\\\n[ \t]{0,40}+)? (?:"[^"\n]{0,300}+"|[^\s|;&]{1,120}+) ){0,16}?
     [ \t]{1,40}+ (?:\\\n[ \t]{0,40}+)?"""

_PLACES = (
    # postgres://app:hunter22@db/shop. People leave @, / and # in a password unescaped, so the last @ ends it.
    _place(
        r"""
        :// [^\s/:"'<>\[]{0,100}+ : (?! -\w{1,40}\} | \d{1,5} [/?,"'] )
        (?P<secret> [^\s"'`]{1,300}? ) @ (?= [\w.$%{}\[\]<>-]{1,100}+ (?! [^\s/"'`,]{0,100}@ ) | [/…] )
        """,
        "://",
    ),
    # The same, cut before its @.
    _place(
        r""":// [\w.%+-]{0,100}+ : (?! \d{1,5} (?:\W|\Z) ) (?P<secret> [^\s/@"'`…*)]{1,300}+ ) (?: … | \Z )""", "://"
    ),
    # https://TOKEN@git.test/shop, and Sentry's addresses.
    _place(r""":// (?P<secret> [\w.-]{16,300}+ ) (?: :[\w-]{0,20}+ )? @""", "://", must_look_random=True),
    # Go's app:hunter22@tcp(db)/shop, and Oracle's jdbc:oracle:thin:app/hunter22@db.
    _place(r"""\w : (?P<secret> [^\s:"']{1,100}? ) @ (?:tcp|unix) \( """, "@tcp(", "@unix("),
    _place(r"""(?: :thin: | sqlplus[ ] ) \w{1,40}+ / (?P<secret> [^\s@"']{1,100}+ ) @""", ":thin:", "sqlplus"),
    # Whoever has the address of a webhook can post to it.
    _place(
        r"""
        (?: hooks\.slack\.com/\w{1,12}/ | discord(?:app)?\.com/api/webhooks/ | \.office\.com/webhookb2/
          | hooks\.zapier\.com/hooks/catch/ )
        (?P<secret> [\w/@-]{8,}+ )
        """,
        *("hooks.", "/webhook"),
    ),
    _place(
        r"""(?: (?:infura\.io|alchemy\.com)/v[23]/ | [?&]code= ) (?P<secret> [\w%.=/-]{16,}+ )""",
        *("infura", "alchemy.com", "?code=", "&code="),
        must_look_random=True,
    ),
    _place(
        r"""/ (?: (?:web)?hooks? | token | reset-password ) / (?P<secret> [A-Za-z0-9]{20,}+ )""",
        *("hook/", "hooks/", "/token/", "/reset-password/"),
        must_look_random=True,
    ),
    # Authorization: Basic abc, also as a key of JSON or as the arguments of a call.
    _place(
        r"""
        (?i: authorization \\{0,7}+["']?\]? [ ]{0,20}+ (?:[:,]|=>?) [ ]{0,20}+ \\{0,7}+["'`]?
             (?: basic | bearer | token | bot | apikey | api-key | key | negotiate | ntlm | oauth | ssws ) [ ]{1,3} )
        (?P<secret> [\w.~+/=:|%-]{6,}+ )
        """,
        "authorization",
    ),
    _place(
        r"""(?:Bearer|bearer|Basic) (?:[ ]|%20) (?P<secret> (?=[A-Za-z._-]{0,60}\d) [\w.~+/=|-]{16,}+ )""",
        "bearer",
        "basic ",
    ),
    _place(r"""Bearer [ ] (?P<secret> (?=[A-Za-z]{1,15}\d|[\w.-]{4,60}…) [\w.~+/=|-]{6,}+ )""", "bearer"),
    # curl -u app:hunter22, but not docker run -u 1000:1000.
    _place(
        r"""
        [ ] (?: -u[ ]? | --(?:proxy-)?user[ =] | --auth[ =] ) \\?["']? (?! \d{1,6}:\d | [+$] \( | \+% | root:root )
        [\w.@${}-]{0,100}+ : (?P<secret> [^\s"'`\\/] [^\s"'`\\]*+ )
        """,
        *(" -u", "-user", "--auth"),
    ),
    _place(
        rf"""(?:curl {_OPTIONS} -[a-zA-Z]{{1,4}}u | https?[ ]-a) [ ] ["']? [\w.@-]{{1,100}}+ : {_WORD}""",
        "curl",
        " -a ",
    ),
    # To most programs -p is a port, a path or a package.
    _place(rf"""(?:mysql|mariadb) [\w-]{{0,10}}+ {_OPTIONS} -p (?!\d{{2,5}}:\d) {_WORD}""", "mysql", "mariadb"),
    _place(
        rf"""
        (?: sshpass | 7za?(?=[ ][axe][ ]) | twine[ ]upload | (?:docker|podman|az|oc|cf|registry)[ ]login
          | mongo(?:sh|dump|restore|import|export)?(?=[ ]-|[ ]["']?mongodb) )
        {_OPTIONS} -p [ ]? (?!\d{{2,5}}[:\s]) {_WORD}
        """,
        *("sshpass", "7z", "twine ", " login ", "mongo"),
    ),
    _place(rf"""(?:redis|valkey)-cli {_OPTIONS} (?:-a|AUTH|auth) [ ] {_WORD}""", "redis-cli", "valkey-cli"),
    _place(rf"""(?:sqlcmd|mosquitto_[ps]ub|unzip|\bzip) {_OPTIONS} -P [ ] {_WORD}""", "sqlcmd", "mosquitto", "zip "),
    _place(
        rf"""(?:ldap(?:search|add|modify)|add-\w{{7,8}}-password) {_OPTIONS} -w [ ] {_WORD}""", "ldap", "security add-"
    ),
    _place(rf"""ssh-keygen {_OPTIONS} -[NP] [ ] {_WORD}""", "ssh-keygen"),
    _place(rf"""openssl [ ] enc {_OPTIONS} -[kK] [ ] {_WORD}""", "openssl enc"),
    _place(rf"""smbclient {_OPTIONS} -U [ ] [\w.\\/-]{{1,100}}+ % {_WORD}""", "smbclient"),
    _place(r"""["']mysql\w{0,5}["'], [^\]]{0,300}? ["']-p (?P<secret> [^\s"'\\]++ )""", "mysql"),
    # Some services take a key as the user's name: curl -u KEY: shop.test
    _place(r"""[ ]-u[ ] ["']? (?P<secret> [\w-]{16,}+ ) :""", " -u ", must_look_random=True),
    # What a browser's tool types into a field: {"selector": "#password", "text": "hunter22"}
    _place(
        rf"""
        "(?:selector|element|field|label|locator|name)": [ ]? "[^\n]{{0,60}}? (?i:password) [^{{}}]{{0,200}}?
        "(?:text|value)": [ ]? (?=") {_WORD}
        """,
        "password",
    ),
    _place(rf"""htpasswd [ ] -[a-zA-Z]{{0,3}}b[a-zA-Z]{{0,3}} (?:[ ]\S{{1,100}}+){{1,2}} [ ] {_WORD}""", "htpasswd"),
    _place(rf"""-pass(?:in|out|word)? [ ] pass: {_WORD}""", " pass:"),
    # A password that is piped to the program that asks for it.
    _place(
        rf"""
        (?:echo|printf) (?:[ ]-n)? [ ] {_WORD} (?P=quote)? [ ]?\|[ ]?
        (?: sudo[ ]-S | (?:sudo[ ])?chpasswd | [^\n|]{{0,120}}? (?:--password-stdin|--with-token|secret[ ](?:set|put)) )
        """,
        *("sudo -s", "chpasswd", "-stdin", "--with-token", "secret set", "secret put"),
    ),
    _place(rf"""(?i: identified [ ] (?:with[ ]\w{{1,40}}[ ])? by ) [ ] (?=\\?["']) {_WORD}""", "identified "),
    _place(rf"""ConvertTo-SecureString (?:[ ]-String)? [ ] {_WORD}""", "-securestring"),
    # .netrc, and .pgpass with its host:port:database:user:password.
    _place(
        r"""login [ ] \S{1,100}+ \s{1,20}+ password [ ] (?P<secret> \S++ ) (?=[ ]*+(?:\n|\Z|machine))""", "machine "
    ),
    _place(r""":(?:5432|6432|\*) : [\w*-]{1,63}+ : [\w*.-]{1,63}+ : (?P<secret> [^\s"']++ )""", "432:", ":*:"),
    _place(r""";[ ]? (?i:pwd) = (?P<secret> [^\s;"']++ )""", "pwd="),  # Uid=sa;Pwd=hunter;
    _place(rf"""secret [ ] set {_OPTIONS} (?:--body|-b) [ =] {_WORD}""", "secret set"),
    _place(rf"""\.login\( [^,()\n]{{1,100}}+ ,[ ]? (?=["']) {_WORD}""", ".login("),  # smtp.login(user, "hunter22")
    _place(rf"""(?:密码|пароль|パスワード) [:：=][ ]? (?=[!-~]) {_WORD}""", "密码", "пароль", "パスワード"),
    # A list of arguments, perhaps with a line for each: ["--password", "hunter22"]
    _place(rf"""--(?:password|passwd|token|api-key|secret)", \s{{0,60}}+ (?="[^-]) {_WORD}""", '",'),
    # auth=("app", "hunter22")
    _place(rf"""(?:auth=|BasicAuth) \( ["'] [^"'\n]{{1,100}}+ ["'] ,[ ]? (?=["']) {_WORD}""", "auth=(", "basicauth("),
)
_COOKIES = lazy_pattern(
    r"""(?: [Cc]ookie \\{0,7}+["']? : | [ ]-b | --cookie ) [ ]? \\{0,7}+["']? (?P<all> [^\n"']++ )""", re.VERBOSE
)
_COOKIE_VALUE = lazy_pattern(r"=(?P<secret>[^\s;\\]{8,}+)")

_SHARED_PIECES = ("pass", "sql", "secret", "login", "auth", "hook", "token", "code=", "-cli", "ssh", "basic", "@")
"""Several hints have each of these, so one search may rule them all out."""


def _hints_by_piece() -> dict[str, set[str]]:
    hints: dict[str, set[str]] = {}
    for place in _PLACES:
        for hint in place.hints:
            piece = next((piece for piece in _SHARED_PIECES if piece in hint), hint)
            hints.setdefault(piece, set()).add(hint)
    return hints


_HINTS_BY_PIECE = _hints_by_piece()


def _hints_in(lowered: str) -> set[str]:
    pieces = [piece for piece in _HINTS_BY_PIECE if piece in lowered]
    return {hint for piece in pieces for hint in _HINTS_BY_PIECE[piece] if hint in lowered}


def placed_secrets(text: str) -> Iterator[Span]:
    """Each password or token alone, so that the address or the command around it can still be read."""
    lowered = text.lower()
    hints = _hints_in(lowered)
    for place in _PLACES:
        if not hints.isdisjoint(place.hints):
            for found in place.pattern.finditer(text):
                if _is_secret(found["secret"], place):
                    yield Span(*found.span("secret"))
    if "cookie" in lowered or "curl" in lowered:
        yield from _cookies(text)


def _is_secret(value: str, place: _Place) -> bool:
    if place.must_look_random:
        return values.has_random_run(value)
    return not (values.is_stand_in(value) or values.is_ordinary_word(value))


def _cookies(text: str) -> Iterator[Span]:
    """Any cookie may hold a session, whatever its name."""
    for header in _COOKIES.finditer(text):
        for cookie in _COOKIE_VALUE.finditer(text, *header.span("all")):
            value = cookie["secret"]
            if values.has_random_run(value) or values.mixes_letters_and_digits(value):
                yield Span(*cookie.span("secret"))
