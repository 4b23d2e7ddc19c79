"""Telling a secret from what else stands after a secret's name: code, a reference, a placeholder or prose."""

import re

from watchfloor.model.patterns import lazy_pattern

_RUN = lazy_pattern(r"[A-Za-z0-9]++")
# A piece of a name in camel case that could be spoken: it has a vowel, and no more than three consonants in a row.
_PIECE = lazy_pattern(r"[A-Z]?[a-z]{2,}+|[A-Z]{4,}+(?![a-z])")
_VOWEL = lazy_pattern(r"[aeiouy]", re.IGNORECASE)
_UNSPEAKABLE = lazy_pattern(r"[^aeiouy]{5}|q[^ul]", re.IGNORECASE)
_SHORTEST_WORD = 3
_SHORTEST_RANDOM_RUN = 12
_MOST_SPEAKABLE = 0.6
_JUDGED_CHARACTERS = 200
_HEX = lazy_pattern(r"[0-9a-f]*+|[0-9A-F]*+")
_NUMBER = lazy_pattern(r"\d+")
_MOST_NUMBERS_IN_NAME = 2
_DIGIT = lazy_pattern(r"\d")
_LETTER = lazy_pattern(r"[A-Za-z]")

_KEPT_ELSEWHERE = lazy_pattern(
    r"""
      \$[{(] | \{\{                                                   # ${TOKEN}, $(cat token), {{ token }}
    | (?: ~ | \.{1,2} )? / (?: [a-z_.-]{3,}+ (?:/|$) | Users/ ) | [A-Z]:\\  # A file
    | (?:https?|op|file):// | arn:aws:                                # An address
    """,
    re.VERBOSE,
)
_STAND_IN = lazy_pattern(
    r"""
      \$ (?: [A-Z_][A-Z\d_]*+ | [a-z_]++(?:[A-Z][a-z]++)*+ | \d ) (?![\w$@!\#%^*])       # $TOKEN
    | \{ [\w .()\[\]'":!]*+ (?:\}|$) | \#\{ | %[sv(] | %\w++% | :[a-z_]++$    # Templates and queries
    | < (?: [\w .'/-]++ (?:>|$) | [%?<] ) | \[ [\w :-]*+ \]                              # <your-token>, [masked]
    | [~^>=<]{0,2} \d{1,4} \.\d{1,4} \.[\dx]{1,4} (?:-[a-z]{1,8}\.?\d{0,4})? $          # "jsonwebtoken": "^9.0.2"
    | \#[0-9a-f]{6}$                                                                     # The colour in --pass: #34d399
    | [\W_xX]*+$ | .{0,12} (?: \*{3} | \.{3} | ••• ) \w{0,4} \W*+$                       # ****, xxxx, sk-...
    | (?i: your[_ -] | \W*+ redacted | .{0,40}[_-]here\W*+$ )
    """,
    re.VERBOSE,
)
_CODE = lazy_pattern(
    r"""
      [&*!@(\[{-]{0,2} [A-Za-z_$][\w$]*+ (?: [(\[<] | (?:\.|\?\.|!\.|::|->) [A-Za-z_(] )  # parse(x), self.token
    | [(\[{] (?: [A-Za-z_.)\]}(\[{] | $ )                                                 # (a or b), [], {name}
    | [&*!@] [A-Za-z_]++ \W*+ $ | [=>] | [)\]}] \W                                        # &token, token => token
    """,
    re.VERBOSE,
)
_ORDINARY_WORDS = frozenset(
    """
    string str int integer number boolean bool bytes text any unknown object optional option varchar char none null nil
    undefined true false yes no on off await new async function lambda typeof return not the this that self none
    required missing empty unset set present absent hidden invalid incorrect wrong correct valid expired found ok
    enabled disabled default include omit inherit write read failed error value input data result name same unchanged
    passed skipped completed pending flag argument parameter switch
    """.split()
)


def has_random_run(value: str, shortest: int = _SHORTEST_RANDOM_RUN) -> bool:
    """Whether some of the value was made by chance, as `q7Vd2LmX9rTb` was and `base64ToUint8Array` was not."""
    runs = _RUN.findall(value[:_JUDGED_CHARACTERS])
    return any(len(run) >= shortest and _is_random(run) for run in runs)


def _is_random(run: str) -> bool:
    if run.isdigit() or len(set(run)) < 4:
        return False
    if _HEX.fullmatch(run) or len(_NUMBER.findall(run)) > _MOST_NUMBERS_IN_NAME:
        return True
    speakable = sum(len(piece) for piece in _PIECE.findall(run) if _is_speakable(piece))
    return speakable < _MOST_SPEAKABLE * len(run)


def _is_speakable(piece: str) -> bool:
    return len(piece) >= _SHORTEST_WORD and bool(_VOWEL.search(piece)) and not _UNSPEAKABLE.search(piece)


def mixes_letters_and_digits(value: str) -> bool:
    """As `hunter22` does, and few names in code or words in a sentence do."""
    return bool(_DIGIT.search(value) and _LETTER.search(value))


def is_stand_in(value: str) -> bool:
    """A placeholder, a value that is hidden already, or a reference to a secret that is kept elsewhere."""
    value = value[:_JUDGED_CHARACTERS]
    if _KEPT_ELSEWHERE.match(value):
        return True
    # A password may start like a placeholder: `$q7Vd2LmX9rTb`, `{q7Vd2LmX9rTb}`.
    return _STAND_IN.match(value) is not None and not has_random_run(value)


def is_code(value: str) -> bool:
    """An expression that gives the secret. Ask only of a value without quotes."""
    return _CODE.match(value) is not None


def is_ordinary_word(value: str) -> bool:
    """A type, a keyword or a state, as in `password: string` or `token: missing`."""
    return value.lower().strip(".!?*`|") in _ORDINARY_WORDS
