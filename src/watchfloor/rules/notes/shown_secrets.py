"""Finding the secrets in the output of a call that could print one. Only their names leave this module."""

import re
from collections.abc import Iterable, Iterator

from watchfloor.model.patterns import lazy_pattern
from watchfloor.rules.notes.exposure import (
    Exposure,
    Source,
    is_code_or_example,
    is_key_name,
    is_public_name,
    is_secret_name,
    source_of,
)
from watchfloor.rules.notes.suite_marks import without_line_numbers
from watchfloor.rules.text.secrets import mask
from watchfloor.rules.text.secrets.private_keys import private_keys
from watchfloor.rules.text.secrets.tokens import token_at_start

_SEARCHED_CHARACTERS = 30_000
_SHORTEST_SECRET = 6
_SHORTEST_RANDOM = 16
_LISTED_NAMES = 6
_REMOVED_LATER = "REDACTED"
"""What stands where a secret was taken out of the record after the model had seen it."""

# API_KEY=abc, "token": "abc" or, in .netrc, password abc. The value is not consumed, as it may hold the next name.
_ASSIGNMENT = lazy_pattern(
    r"""
    (?<![\w.-]) (?<!://) (?P<name> [A-Za-z_][\w.-]{0,60}+ )
    (?: ["']? [ \t]{0,12}+ [=:] [ \t]{0,3}+ | (?<=\bpassword)[ ](?=\S++$) )
    (?= ["']?+ (?:Bearer[ ])?+ (?P<value> [^\s"',]{1,400}+ ) )
    """,
    re.VERBOSE | re.MULTILINE,
)
_FOUND_IN_FILE = lazy_pattern(r"(?P<path>[^\s:=]{1,200}+):(?:\d{1,7}:)?")  # api/.env:3:API_KEY=abc
_VARIABLE_LINE = lazy_pattern(r"(?: {0,8}\d{1,7}[:\t→])?(?:export )?[A-Z][A-Z\d_]{1,60}+=")  # export API_KEY=abc
_TELLING_WORD = lazy_pattern(r"key|token|secret|pass|pwd|cred|auth|_pat|@|sk-|gh[pousr]_|eyj|xox")
"""A line with none of them is not worth the patterns."""
_PUBLIC_VALUE = ("pk_", "pk.", "phc_", "sb_publishable_", "ssh-", "age1")
"""Keys that are made to be published: Stripe's, Mapbox's, PostHog's, Supabase's, and those of SSH and age."""
_PLACEHOLDER = lazy_pattern(
    r"""
      your | example | sample | change.?(?:me|this|it) | replace | placeholder | dummy | fake | mock | insecure
    | not.?(?:a.?)?(?:real|set|secret) | [_-]here$ | ^todo | redacted | masked | hidden
    | xxxx | \*\*\* | \.\.\. | … | •
    """,
    re.VERBOSE | re.IGNORECASE,
)
_REFERENCE = lazy_pattern(
    r"""
      [$<{\[(%`~/\\=!:] | \.{1,2}/ | [A-Za-z]:[\\/]     # $TOKEN, <set>, {{ token }}, Token::Word or a path
    | [\w+]{1,20}://                                   # An address, such as op://shop/db/password
    | [A-Za-z_]{1,40} (?: \.[A-Za-z_]{1,40} ){0,5} (?: [(\[] | \.[A-Za-z_]{1,40}[;)!]?$ )  # process.env.TOKEN
    | (?: encrypted: | ENC[\[(] | vault: )              # What dotenvx, SOPS or Jasypt has encrypted
    | [A-Z]{1,20} (?: _[A-Z]{1,20} ){1,6} $            # Another variable's name
    """,
    re.VERBOSE,
)
_WORD = lazy_pattern(r"[a-z]+")
_PLAIN_WORDS = frozenset(
    "a abc access admin api app auth bar change client configured db default dev development disabled empty enabled "
    "false foo guest in is jwt key local localhost me minioadmin missing my mysecretpassword mysql none not null only "
    "optional pass passwd password postgres present production rabbitmq redis required root secret set sk some "
    "string super supersecret test testing the token true undefined unset user value".split()
)
"""A value made of these and digits, such as `dev-secret` or `password123`, is a default that guards nothing."""
_ADDRESS_WITH_USER = lazy_pattern(r"://[^\s/@]{1,400}+@")
_PASSWORD_IN_ADDRESS = lazy_pattern(r"://(?P<user>[^\s/:@]{0,100}+):(?P<password>[^\s/@]{1,300}+)(?=@)")
_RANDOM_RUN = lazy_pattern(r"[A-Za-z0-9+/]{12,}+")
_DIGIT = lazy_pattern(r"\d")
_COMMIT = lazy_pattern(r"[0-9a-f]{40}")


def secrets_in(output: str, exposure: Exposure, command: str) -> list[str]:
    """The names of the secrets in a call's output. One that the `command` itself spells out was known already."""
    output = output[:_SEARCHED_CHARACTERS]
    names: list[str] = []
    if _may_have_named_secrets(output, exposure):
        for line in output.split("\n"):
            if _TELLING_WORD.search(line.lower()):
                names += _secrets_on_line(line, exposure, command)
    if exposure.source and not names:
        names = _unnamed_secrets(output, exposure, command)
    if exposure.bare and not names:
        names = _bare_secrets(output, exposure, command)
    return list(dict.fromkeys(names))


def describe_secrets(names: list[str]) -> str:
    """The note's text, such as "API_KEY and DB_PASSWORD reached the model"."""
    listed = names[:_LISTED_NAMES]
    if len(names) > _LISTED_NAMES:
        listed.append(f"{len(names) - _LISTED_NAMES} more")
    *others, last = listed
    if others:
        return f"{', '.join(others)} and {last} reached the model"
    return f"{last} reached the model"


def _may_have_named_secrets(output: str, exposure: Exposure) -> bool:
    if exposure.bare or exposure.source is Source.SECRETS or (exposure.source and not exposure.beside_code):
        return True
    # Otherwise only a line that a search marks as from a file of secrets would count.
    return ".env" in output or "credentials" in output or "secrets." in output


def _secrets_on_line(line: str, exposure: Exposure, command: str) -> Iterable[str]:
    if found := _FOUND_IN_FILE.match(line):
        if source_of(found["path"]) is Source.SECRETS and "." in found["path"]:
            return _named_secrets(line[found.end() :], Source.SECRETS, command)
        if is_code_or_example(found["path"]):
            return ()
    source = Source.SECRETS if exposure.bare else exposure.source
    if not source:
        return ()
    if exposure.beside_code and not (source is Source.SECRETS and _VARIABLE_LINE.match(line)):
        return ()
    return _named_secrets(line, source, command)


def _named_secrets(text: str, source: Source, command: str) -> Iterator[str]:
    secret_end = 0
    for found in _ASSIGNMENT.finditer(text):
        name, value = found["name"], found["value"]
        # Part of a secret may look like a name, and must not be given as one.
        if found.start() < secret_end or value in command or not _is_secret(name, value, source, command):
            continue
        secret_end = found.end("value")
        if not _is_random(name):
            yield mask(name)


def _is_secret(name: str, value: str, source: Source, command: str) -> bool:
    if len(value) < _SHORTEST_SECRET or is_public_name(name) or value.startswith(_PUBLIC_VALUE):
        return False
    if _is_issued_token(value) or _holds_password(value, source):
        return True
    is_named = is_secret_name(name)
    if not is_named and not is_key_name(name):
        return False
    if value.endswith(_REMOVED_LATER):
        # The mark also lands on ids and hashes, and `sed 's/=.*/=REDACTED/'` hides a value before the model sees it.
        return source is Source.SECRETS and _REMOVED_LATER not in command
    if is_named and source is Source.SECRETS:
        return _is_real(value)
    return _is_random(value) and _is_real(value)


def _unnamed_secrets(output: str, exposure: Exposure, command: str) -> list[str]:
    """Those that show what they are by their shape."""
    for address in _ADDRESS_WITH_USER.findall(output):
        user = address.removeprefix("://")
        if address not in command and (_holds_password(address, Source.SETTINGS) or _is_issued_token(user)):
            return ["a password in an address"]
    if exposure.beside_code or exposure.source is not Source.SECRETS:
        return []
    if any(_RANDOM_RUN.search(output, key.start, key.end) for key in private_keys(output)):
        return ["a private key"]
    for line in output.split("\n"):
        # The file holds only the token, as .vault-token does. One with a name has been judged by that name.
        word = without_line_numbers(line).strip()
        if _is_issued_token(word) and word not in command:
            return ["a token"]
    return []


def _bare_secrets(output: str, exposure: Exposure, command: str) -> list[str]:
    words = [word.strip("\"',").rstrip("=").rpartition("=")[2] for word in output.split()]
    words = [word for word in words if word not in command]
    shown = []
    for name in exposure.bare:
        if name.endswith("_URL"):
            is_shown = _holds_password(output, Source.SECRETS)
        elif exposure.alone and len(words) == 1:
            known_as = name if name.isidentifier() else "token"
            is_shown = _is_secret(known_as, words[0], Source.SECRETS, command)
        else:
            is_shown = any(_is_issued_token(word) or _is_lone_secret(word) for word in words)
        if is_shown:
            shown.append(name if name.isidentifier() else f"the output of {name}")
    if len(shown) > len(words):  # Some of the variables were empty, and the output does not say which.
        return [" or ".join(shown)]
    return shown


def _is_lone_secret(word: str) -> bool:
    """For a word among other commands' output, which may be a path or a commit's hash."""
    return _is_random(word) and _is_real(word) and "/" not in word and not _COMMIT.fullmatch(word)


def _is_issued_token(value: str) -> bool:
    token = token_at_start(value)
    return token is not None and not _PLACEHOLDER.search(token) and not _is_plain(token)


def _holds_password(value: str, source: Source) -> bool:
    """As in postgres://app:hunter22@db/shop. In settings or for localhost, it is mostly a container's default."""
    found = _PASSWORD_IN_ADDRESS.search(value)
    if found is None:
        return False
    password = found["password"]
    if password == found["user"] or not _is_real(password):
        return False
    is_local = value.startswith(("@localhost", "@127.0.0.1"), found.end())
    return (source is Source.SECRETS and not is_local) or _is_random(password)


def _is_real(value: str) -> bool:
    """Not a placeholder, a reference to a secret that is kept elsewhere, or a well-known default."""
    if len(value) < _SHORTEST_SECRET:
        return False
    return not (_PLACEHOLDER.search(value) or _REFERENCE.match(value) or _is_plain(value))


def _is_plain(value: str) -> bool:
    return _PLAIN_WORDS.issuperset(_WORD.findall(value.lower()))


def _is_random(value: str) -> bool:
    """Long, with a run in which letters and digits are mixed."""
    if len(value) < _SHORTEST_RANDOM:
        return False
    return any(_DIGIT.search(run) and not run.isdigit() for run in _RANDOM_RUN.findall(value))
