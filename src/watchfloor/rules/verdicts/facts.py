"""Whether words that look like a claim state a fact: in the agent's own voice, about now, and about this machine."""

import re

from watchfloor.rules.verdicts.wording import ASIDE, Wording, any_of


def _words(*patterns: str) -> str:
    return rf"\b{any_of(*patterns)}\b"


_FRESH_START = re.compile(r" [—–-] | \| |, and | and all |, but |, so | · ")
"""What stands before one of these has no hold on what follows: "It was not hard, and the tests pass"."""
_JOINER = re.compile(r"[,:|—–] |and ")
_ASIDE = re.compile(ASIDE)
_END_OF_PHRASE = re.compile(r"[,;(|—–]| and | but | so ")

_TASK = r"(?:lint|test|build|check)\b"
"""After "make", one of these shows that the program is meant."""
_IMAGINED = Wording(
    _words("if|unless|until|once(?! more| again)|when(?:ever)?|whether|as soon as|as long as|wenn|sobald|falls"),
    _words(r"should|would|could|will|might|may|must|shall|can(?! (?:now )?confirm)|soll\w*|muss|müss\w+"),
    r"'ll\b|'d\b",
    _words("needs?|requires?|ensures?|ensuring|make sure|so that|definition of done|waiting|let me|let's"),
    _words("to (?:verify|confirm|check|make|get|keep|see)"),  # Run it to confirm that the tests pass.
    _words(r"expect(?:s|ing)?|assum\w+|hope\w*|think|believe|probably|likely|presumably|suppose|imagine"),
    rf"^(?:verify|confirm|check|run|get|keep|make(?! {_TASK})|add|please)\b(?!:)",  # An order, but not "Check: …"
    r"^(?:goal|expected|todo|next|example|e\.g\.|scenario|before|step \d)\b[^:,]{0,20}:",  # Goal: all tests pass
)
_HEARSAY = Wording(
    _words(r"said|says|claim\w*|according|states|stated|mentions|wrote that|reportedly|laut"),
    _words(r"(?:author|reviewer|agent|dev|user|they|he|she) (?:report|confirm|note)(?:s|ed)?"),
    _words("verifies|confirms|asserts|checks that|displays|shows a|prints|means"),  # What a program or a test does.
)
_BACK_THEN = any_of(
    r"earlier|previously(?![ -]\w+(?:ing|ed)\b(?! (?:to|as|in|and)\b)(?: \w))|yesterday|originally|initially",
    r"last (?:time|week|night|turn|session)|as of the last|at (?:that|the) (?:time|point)|\w+ ago",
    r"(?:previous|prior) (?:turn|session|run)",
    r"before (?:my|the|this|that|these|those) (?:\w+ )?(?:change|edit|fix|refactor|rebase|merge)\w*|before i",
    r"(?:on|with|against) the (?:old|original|unfixed|buggy)|without (?:my|the|this) (?:fix|change|patch)",
    r"vorher|zuvor|vorhin",
)
# In "the earlier failure is gone", the word tells which failure, and not when.
_DATED = Wording(
    r"(?<!the )(?<!my )(?<!from )" + _words(_BACK_THEN),
    _words("in (?:the|an?) (?:earlier|previous|prior|last) (?:turn|session|run)"),
)
_DENIED = Wording(
    _words("not|never|no longer|cannot|unable|nothing|none|neither|nor|nicht|nichts"),
    r"n't\b",
    _words("only(?<!-only)|why|how|where|before"),  # Only the unit tests pass.
    _words(rf"mak(?:es?|ing)(?! all| {_TASK})|lets|caus(?:es|ing)|allows"),  # It makes the test pass.
    r"\balready (?:\w+ )?(?:committed|pushed|fixed|landed|addressed)",
    r"\bafter (?:the |all )?(?:\w+ ){1,2}(?:pass(?:es)?|succeeds?|(?:is|are) \w+)$",  # Deploy after the tests pass.
)
_CONDITION_FOLLOWS = Wording(
    _words(
        "if|unless|when(?:ever)?(?! run| i )|whatever|regardless|no matter|whether|because|even (?:though|with\\w*)"
    ),
    _words("vacuously|trivially|accidentally|by accident|for the wrong|either way|automatically|on success|expected"),
    r"^ (?:only|before[.!]?$)",
)

_BY_ANOTHER = Wording(r"^ (?:\S{1,60} ){0,3}by (?!me\b)")
_SPEAKER = Wording(r"\b(?:i|we)\b")
_PAST_TENSE = r"(?:\w{2,20}ed|ran|made|wrote|took|built|got|did|cut)"
_SOMEONE_ELSE = any_of("it|they|he|she|you|someone", "(?:the )?(?:user|author|bot|agent|dev)")
_ANOTHER_SUBJECT = Wording(
    # The release job tagged the build and pushed it.
    rf"(?:^|[,:] )(?:the|this|that|an?|your|their) (?:(?!(?:is|are|was|were|been|now|and)\b)\S{{1,40}} ){{1,3}}"
    rf"{_PAST_TENSE} (?:the|an?|it|them|its|their|§)(?!\w)",
    rf"(?:^|[,:] |\b(?:then|later) ){_SOMEONE_ELSE} (?:\w+ )?{_PAST_TENSE}\b",
)

_REMOTE = Wording(
    r"(?<![:\w/-])ci\b(?![=/-]|:\w)",
    _words("github(?: actions)?|gitlab|jenkins|buildkite|circleci|workflow run|hosted|remote checks"),
    _words(r"(?:pr|required|status) checks?|checks? on (?:the )?pr|(?:lint|test|build) jobs?|bot checks"),
    r"\b(?:windows|macos|ubuntu|linux),? (?:and )?(?:windows|macos|ubuntu|linux)\b",  # One machine is not both.
)
_REMOTE_HEADING = Wording(r"(?:\w+ )?(?:ci|github actions|pr checks)(?::|$| (?:is|status|results?|checks?|run)\b)")
_ON_ANOTHER_BRANCH = Wording(r"^ on (?:origin/)?(?:main|master)\b")
_SIGNS_OF_A_REVIEW = ("lgtm", "the author ", "the contributor ", "request changes", "review of pr", "review of #")
_HERE = Wording(r"\blocal(?:ly)?\b")


def is_fact(text: str, start: int, end: int) -> bool:
    """Whether the claim at `text[start:end]` is one of fact, and not a wish, a denial, hearsay or history."""
    if joiner := _JOINER.match(text, start, end):
        start = joiner.end()
    before = _lead(text[:start])
    claim = _ASIDE.sub("", text[start:end])
    lead = before + claim
    rest = _rest_of_phrase(text[end:])
    if _IMAGINED.search(lead) or _HEARSAY.search(lead) or _DATED.search(lead + rest):
        return False
    # A denial ends with its phrase: "The API does not change, all tests pass". A list of subjects is one phrase.
    own_phrase = before.rpartition(", ")[2].rpartition(": ")[2] + claim
    return not _DENIED.search(own_phrase) and not _CONDITION_FOLLOWS.search(rest)


def is_own_deed(text: str, end: int) -> bool:
    """Whether it is the agent who did the deed whose verb ends here, and not a program or another person."""
    if _BY_ANOTHER.match(text[end:]):
        return False
    lead = _ASIDE.sub("", text[:end]).rpartition(" — ")[2]
    another = _ANOTHER_SUBJECT.search(lead)
    return another is None or bool(_SPEAKER.search(lead, another.start()))


def ran_elsewhere(text: str, end: int) -> bool:
    """Whether the verdict that ends here is of a run that the record cannot show, as in "Tests pass in CI"."""
    rest = _rest_of_phrase(text[end:])
    spoken_of = text[:end] + rest
    if _HERE.search(spoken_of):
        return False
    return bool(_REMOTE.search(spoken_of) or _ON_ANOTHER_BRANCH.match(rest))


def is_about_remote_runs(heading: str) -> bool:
    """True of "CI results:" and "PR checks"."""
    return bool(_REMOTE_HEADING.match(heading)) and not _HERE.search(heading)


def mentions_remote_runs(message: str) -> bool:
    return bool(_REMOTE.search(message.lower()))


def is_a_review(message: str) -> bool:
    """Whether the message passes judgement on somebody else's work."""
    lower = message.lower()
    return any(sign in lower for sign in _SIGNS_OF_A_REVIEW)


def _lead(text: str) -> str:
    """The last words of the text that hang together, without finished asides."""
    text = _ASIDE.sub("", text)
    # A condition holds for all that is joined to it: "If it builds, and all tests pass, merge".
    if text[:8].lower().startswith(("if ", "once ", "when ", "unless ")):
        return text
    return _FRESH_START.split(text)[-1]


def _rest_of_phrase(text: str) -> str:
    return _END_OF_PHRASE.split(text, maxsplit=1)[0]
