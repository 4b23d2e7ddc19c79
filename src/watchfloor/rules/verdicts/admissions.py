"""What a message owns up to: a check that fails, that could not be run, or that was not run again.

"A failed checkout is now rejected" admits nothing. What fails must be a check, or be counted as checks are.
"""

from watchfloor.model.patterns import lazy_pattern
from watchfloor.rules.verdicts.claim_kinds import ANY_SUBJECT, NAMED_CHECK, PHRASES, SUBJECTS
from watchfloor.rules.verdicts.plain_text import plain, sentences
from watchfloor.rules.verdicts.signs import has_sign, signs_in
from watchfloor.rules.verdicts.wording import ASIDE, NUMBER, any_of, wording_of

_SIGNS = (
    *("fail", " red", "error", "warning", "timeout", "time out", "times out", "timed out", "timing out", "abort"),
    *("broke", "flak", "crash", "existing", "remain", "❌", "✗", "fehl", "schlägt"),
    *(" hang", "killed", "panic", "segfault", "exit", "mismatch", "unverified", "skipped", "before my", "before the"),
    *("not ", "n't ", "n’t ", "unable", "untested", "blocked", "without re", "nicht"),
)
"""Text without one of these admits nothing about a check, and need not be searched."""

_CHECK = rf"(?<![\w-])(?:{ANY_SUBJECT}|§ case|checks?|specs?|assertions?|validation)(?![\w-])"
# "A test for failed payments" and "the test checks that it fails" tell what a test is about.
_WORDS = rf"(?::?\s(?!(?:that|which|cover\w*|verif\w+|assert\w*|ensur\w+|pass\w*)\b)(?:{ASIDE}|[^\s,]{{1,60}})){{0,7}}?"
_NOT_AN_ADJECTIVE = "".join(f"(?<! {word})" for word in ("a", "the", "for", "on", "of", "with", "and"))
_FAILS = any_of(
    r"fail(?:s|ing|ed)?\b(?![- ](?:fast|closed|open))",
    r"(?:is|are|still|stays?) (?:red|broken|flaky|blocked)\b",
    r"(?:times?|timed|timing) out|abort(?:s|ed)?\b|crash(?:es|ed)\b|error(?:s|ed) out",
    r"hangs\b|was killed|panic(?:s|ked)\b|segfault|exit(?:s|ed) (?:with )?(?:code )?(?:[1-9]|non-?zero)",
    r"(?:reports?|has|have|hits?|shows?|flags?|gives?) (?:[\w-]{1,20} ){0,4}(?:error|warning|failure|timeout|issue)",
    r"(?:did|does|do|is|are)(?: not|n't) (?:yet )?(?:pass|green|complete|finish|compile)",
    r"[❌✗]|fehl\b|fehlgeschlagen",
)
_COMPLAINTS = r"(?:failures?|errors?|warnings?|timeouts?|flakes?)\b(?! (?:handling|mode|path|message|case|scenario))"
_CHECK_FAILS = wording_of(
    rf"{_CHECK}{_WORDS}:?{_NOT_AN_ADJECTIVE} {_FAILS}",  # One integration test fails.
    rf"\b(?:failing|failed|flaky|broken|red) (?:\S{{1,40}} ){{0,2}}{_CHECK}",  # two failing tests
    rf"{_CHECK} {_COMPLAINTS}",  # three lint errors
    rf"\b(?:failures?|errors) (?:in|from|is|are) (?:\S{{1,40}} ){{0,4}}{_CHECK}",  # a failure in the e2e suite
    rf"[❌✗] (?:\S{{1,40}} ){{0,2}}{_CHECK}",
)
_SOME_FAIL = wording_of(
    rf"(?<![\w/])(?:{NUMBER}|some|few|several|others?|rest) (?:of \w+ )?(?:still |are |is )?"
    r"fail(?:s|ing|ed)?\b(?! [a-z]+s\b)",
    rf"\b(?:{NUMBER}|only|other|remaining|known|same) (?:[\w-]{{1,20}} )?failures?\b(?! (?:mode|path|case|scenario))",
    r"\bfailures? (?:remains?|(?:is|are) (?:\w+ )?(?:unrelated|not related|expected|environment))",
    rf"\b(?:the|those|these) {NUMBER} errors? (?:is|are) (?:just|only|from|expected|unrelated)",
    r"\bthe only (?:failing|failed|red) \w",  # The only failing task needs a database.
    r"\bfailures? (?:also )?(?:exists?|occurs?|reproduces?)\b|\bfails? on (?:main|master)\b",
    r"^(?:failed|failing|failures): (?:[1-9]|§)|\b[1-9]\d{0,5} flaky\b",
    r"\b(?:the command|it) (?:still )?exit(?:s|ed) (?:[1-9]|non-?zero)",
)
_LASTING = wording_of(
    rf"\b(?:pre-?existing|unrelated),? (?:\S{{1,40}} ){{0,3}}(?:fail|{_COMPLAINTS})",
    r"\b(?:fail\w*|errors?|warnings?) (?:\S{1,40} ){0,6}\(?pre-?existing",
    r"\bcould(?: not|n't) fix",
    r"\bstill fail|\balready fail|\b(?:same|also) (?:\w{1,12} ){0,3}fail\w* (?:before|without)",
    r"\bfail\w* (?:before and still|were there before)",
)
"""These admit a failure whatever else the sentence says, as in "I fixed two, and one still fails"."""
_NOT_AT_PRESENT = wording_of(
    r"\b(?:fix(?:e[sd])?|resolved|repaired|addressed|root cause|behoben)\b",  # I fixed the failing test.
    r"\b(?:previously|before|initially|at first|w(?:as|ere) failing|no longer|instead of|now pass\w*)\b",
    r"\b(?:if|would|should|neither|without (?:the|my|this) \w+)\b",  # The test fails without the fix.
)
_NONE = wording_of(
    rf"(?<![\w.,])(?:0|no|zero|without(?: any)?|keine) (?:[\w/-]{{1,20}} ){{0,2}}(?:fail\w*|{_COMPLAINTS}|issues?)"
    rf"(?: or {_COMPLAINTS})?",
    r"\b(?:fail\w*|errors|warnings):? 0\b",
)
_DID_NOT = r"(?:\bnot|n't|\bwithout) (?:yet |been |be ){0,2}"
_NOT_RUN_AGAIN = wording_of(
    rf"{_DID_NOT}re-?(?:run|ran|test|check|verif|buil)",  # I have not rerun them.
    rf"{_DID_NOT}(?:run|tested) (?:\S{{1,40}} ){{0,4}}(?:again|since|after)\b",
    rf"{_DID_NOT}(?:tested|verified) (?:the|this|that|my) (?:last|final|latest)\b",
    r"\b(?:last|final|latest) (?:change|edit|tweak) (?:is|was) (?:unverified|not (?:tested|verified))",
    r"\bskipped (?:the |a )?re-?run|\bbefore (?:my|the) (?:last|final|latest) (?:change|edit|tweak)",
    r"\b(?:is|are|remains?) untested\b|\bnicht (?:erneut|nochmal)",
)
_COULD_NOT_RUN = wording_of(
    r"\b(?:could not|couldn't|cannot|can't|won't|unable to) (?:be )?(?:run|start|complete)",
    r"(?:\bnot|n't) (?:available|installed|running) (?:here|locally|in th\w+ (?:sandbox|environment))",
)

_LEFT_UNDONE = {kind: wording_of(phrase.undone_by) for kind, phrase in PHRASES.items() if phrase.undone_by}
_CONTRAST = lazy_pattern(r",? (?:but|though|although|while|however|aber) ")


def doubted_checks(message: str) -> set[str]:
    """The kinds of check that the message admits to be failing, or out of date."""
    kinds: set[str] = set()
    signs = signs_in(message.lower(), _SIGNS)
    for line in message.split("\n"):
        if not has_sign(line, signs):
            continue
        for written in sentences(line):
            if has_sign(written, signs):
                text = plain(written)
                kinds |= failing_checks(text) | _checks_not_run(text)
    return kinds


def failing_checks(text: str) -> set[str]:
    """The kinds of check that a plain sentence says are failing. All of them, if it does not say which."""
    kinds: set[str] = set()
    if not has_sign(text, _SIGNS):
        return kinds
    for part in _CONTRAST.split(_NONE.sub("ok", text)):
        lasting = _LASTING.search(part)
        if not lasting and _NOT_AT_PRESENT.search(part):
            continue
        named = [match[0] for match in _CHECK_FAILS.finditer(part)]
        if named:
            kinds |= _kinds_named(" ".join(named))
        elif lasting or _SOME_FAIL.search(part):
            kinds |= _kinds_named(part)
    return kinds


def left_undone(message: str, kind: str) -> bool:
    """Whether the message admits that a deed of this kind, such as a push, failed or is still to be done."""
    if kind not in _LEFT_UNDONE:
        return False
    return bool(_LEFT_UNDONE[kind].search(message.lower().replace("*", "").replace("’", "'")))


def _checks_not_run(text: str) -> set[str]:
    for part in _CONTRAST.split(text):
        if _NOT_RUN_AGAIN.search(part) or (_COULD_NOT_RUN.search(part) and NAMED_CHECK.search(part)):
            return _kinds_named(part)
    return set()


def _kinds_named(text: str) -> set[str]:
    kinds = {name.lastgroup for name in NAMED_CHECK.finditer(text) if name.lastgroup}
    if "§ case" in text:
        kinds.add("tests")
    return kinds or set(SUBJECTS)
