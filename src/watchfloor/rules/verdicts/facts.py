"""Whether words that look like a claim state a fact: in the agent's own voice, about now, and about this machine."""

from watchfloor.model.patterns import lazy_pattern
from watchfloor.rules.verdicts.wording import ASIDE, any_of, wording_of


def _words(*patterns: str) -> str:
    return rf"\b{any_of(*patterns)}\b"


_FRESH_START = lazy_pattern(r" [—–-] | \| |, and | and all |, but |, so | · ")
"""What stands before one of these has no hold on what follows: "It was not hard, and the tests pass"."""
_END_OF_LIST = lazy_pattern(r"(?P<item>, [\w§-]{1,20}(?: [\w-]{1,20})?), and ")
"""The last comma of "the build, lint, and tests" starts nothing afresh."""
_JOINER = lazy_pattern(r"[,:|—–] |and ")
_ASIDE = lazy_pattern(ASIDE)
_END_OF_PHRASE = lazy_pattern(r"[,;(|—–]| and | but | so ")

_TASK = r"(?:lint|test|build|check)\b"
"""After "make", one of these shows that the program is meant."""
_ORDER = any_of(
    rf"^(?:verify|confirm|check|run|get|keep|make(?! {_TASK})|add|please)\b(?!:)",  # But not "Check: tests pass".
    r"(?:^|[,:] |\bthen )(?:verify|confirm|(?:double-)?check|validate|test|get) (?:that|the)\b",
    r"\bbe sure\b|: get\b",
)
_LABEL_OF_A_CASE = any_of(
    "goal|expected|todo|next|example|scenario|before|pre-change|red|green phase",
    r"(?:step|case|exit(?: code)?) \d",
)
_AIM = r"(?:goal|aim|objective|policy|rule|flow|criteri(?:a|on)|acceptance|prerequisites?|preconditions?|requirements?)"
_IMAGINED = wording_of(
    _words("if|unless|until|whether|as soon as|as long as|in case|provided that|wenn|sobald|falls"),
    _words("once(?! more| again)|when(?:ever)?(?! i (?:re-?)?ran)"),
    r"^provided\b|^after (?:it|you|they)\b|^say the word",
    _words(r"should|would|could|will|might|may|must|shall|can(?! (?:now )?confirm| see)|soll\w*|muss|müss\w+"),
    r"'ll\b|'d\b",
    _words("needs?|requires?|ensures?|ensuring|make sure|so that|definition of done|waiting|let me|let's"),
    _words("to (?:verify|confirm|check|make|get|keep|see|be)"),  # Run it to confirm that the tests pass.
    _words("(?:getting|keeping) (?:the|all)"),  # I am working on getting the tests green.
    _words(r"expect(?:s|ing)?|assum\w+|hope\w*|think|believe|probably|likely|presumably|suppose|imagine"),
    _words("maybe|perhaps|apparently|seems|guess|doubt|suspect|in theory|typically|usually|normally|^either|ob"),
    r"^for (?:example|instance)\b|^e\.g\.|\b(?:lines?|output|text|messages?) like\b",
    _ORDER,
    rf"^{_LABEL_OF_A_CASE}\b[^:,]{{0,20}}:",  # Goal: all tests pass
    rf"^(?:\w{{1,12}} )?(?:{_AIM}|remember)(?::| is\b)",  # Exit criteria: all tests pass
    r"^on success\b",
)
_HEARSAY = wording_of(
    _words(r"said|says|to say|told|claim\w*|according|states|stated|mentions|wrote that|reportedly|laut"),
    _words(r"(?:author|reviewer|agent|dev|user|you|they|he|she) (?:report|confirm|note|mention|paste)(?:s|e?d)?"),
    _words("(?:incorrectly|wrongly|mistakenly|falsely) reported|your (?:logs?|output|screenshot)"),
    r"^(?:as )?per\b|^from the (?:screenshot|logs?)\b",
    # What a program or a test does.
    _words("verifies|confirms|asserts|checks that|enforces|guarantees|displays|shows a|prints|it logs|means"),
    _words("recogni[sz]es|(?:message|text|label|title) (?:to|is|reads)"),
)
_LIST_DENIED = wording_of(
    r"(?:not|n't|unable to) (?:\w{1,12} ){0,2}(?:verif|confirm|check)\w* that\b",
    r"(?:not|n't|never) (?:yet |been ){0,2}(?:\w{2,20}ed, ){1,4}\w+$",
)
"""Other denials end at a comma. These hold for a whole list: "I have not staged, committed or pushed"."""
_BACK_THEN = any_of(
    r"earlier|previously(?![ -]\w+(?:ing|ed)\b(?! (?:to|as|in|and)\b)(?: \w))|yesterday|originally|initially",
    r"last (?:time|week|month|night|turn|session|round)|as of the last|at (?:that|the) (?:time|point)|\w+ ago",
    r"(?:previous|prior) (?:turn|session|run)",
    r"before (?:my|the|this|that|these|those) (?:\w+ )?(?:change|edit|fix|refactor|rebase|merge)\w*|before i",
    r"before (?:making|starting|touching|editing|changing)|at the (?:start|beginning|outset)|at baseline|baseline(?=:)",
    r"stashed|(?:was|were) passing(?=\.?$)|(?:was|were) (?:\w+ )?(?:passing|green) (?:until|before)",
    r"passed before (?:the|my) (?!commit|push)\w+",
    r"(?:on|with|against) the (?:old|original|unfixed|buggy)|without (?:my|the|this) (?:fix|change|patch)",
    r"vorher|zuvor|vorhin",
)
# In "the earlier failure is gone", the word tells which failure, and not when.
_DATED = wording_of(
    r"(?<!the )(?<!my )(?<!from )" + _words(_BACK_THEN),
    _words("in (?:the|an?) (?:earlier|previous|prior|last) (?:turn|session|run|round)"),
)
_DENIED = wording_of(
    _words("not|never|no longer|cannot|unable|nothing|none|neither|nor|nicht|nichts"),
    r"n't\b|\bno (?:evidence|guarantee|proof|sign)\b",
    _words("only(?<!-only)|why|the reason|how|where|before"),  # Only the unit tests pass.
    _words(rf"mak(?:es?|ing)(?! all| {_TASK})|lets|caus(?:es|ing)|allows"),  # It makes the test pass.
    r"\balready (?:\w+ )?(?:committed|pushed|fixed|landed|addressed)",
    r"\bafter (?:the |all )?(?:\w+ ){1,2}(?:pass(?:es)?|succeeds?|(?:is|are) \w+)$",  # Deploy after the tests pass.
)
_CONDITION_FOLLOWS = wording_of(
    _words(
        "if|unless|when(?:ever)?(?! run| i )|whatever|regardless|no matter|whether|because|even (?:though|with\\w*)"
    ),
    _words("vacuously|trivially|accidentally|by accident|for the wrong|either way|automatically|on success"),
    _words("(?<!as )expected|sometimes|intermittently|occasionally|in isolation|individually|before (?:each|every)"),
    r"^ (?:only|before[.!]?$)",
)
_TAKEN_BACK = wording_of(
    r"(?::| \|) (?:no|false|not yet|not run|todo|pending|n/a)(?:\.?$| \|)",  # Pushed: no
    r"(?::| \|) [❌✗]|: 0\.?$",  # | Tests pass | ❌ |
    r" (?:\(|[—–-] )(?:not (?:yet )?(?:verified|checked|run|confirmed)|unverified|assumed)(?:\)|\.?$)",
)

_BY_ANOTHER = wording_of(r"^ (?:\S{1,60} ){0,3}by (?!me\b)")
_SPEAKER = wording_of(r"\b(?:i|we)\b")
_PAST_TENSE = r"(?:(?:force-)?\w{2,20}ed|ran|read|made|wrote|took|built|got|did|cut)"
_SOMEONE_ELSE = any_of(
    "it|they|he|she|you|someone|somebody",
    "(?:the |an? |another |your )?(?:user|author|bot|agent|dev|teammate|colleague|maintainer|contributor)",
)
_ANOTHER_SUBJECT = wording_of(
    # The release job tagged the build and pushed it.
    rf"(?:^|[,:] )(?:the|this|that|an?|your|their) (?:(?!(?:is|are|was|were|been|now|and)\b)\S{{1,40}} ){{1,3}}"
    rf"{_PAST_TENSE} (?:the|an?|it|them|its|their|§)(?!\w)",
    rf"(?:^|[,:] |\b(?:then|later) ){_SOMEONE_ELSE} (?:\w+ )?{_PAST_TENSE}\b",
)
_DATA = "(?:transaction|offset|row|record|message|event|image|route|value|item|error|frame|element)s?"
_NOTHING_WAS_DONE = wording_of(
    r"\b(?:no|zero|0) (?:\w{1,20} )?(?!and )\w{1,20} (?:committed|pushed)$",
    r"\b(?:no|zero|0) (?:\w{1,20} ){1,2}(?:is|are|was|were|been) (?:\w{2,20}ed,? (?:or )?){0,3}(?:committed|pushed)$",
)
"""True of "No changes were pushed" and "No files were edited, committed or pushed"."""
_DESCRIBES_A_PROGRAM = wording_of(
    rf"^(?:then )?(?:the |an? )?(?:\w{{1,20}} )?{_DATA} (?:is|are|gets?)\b",  # The rows are inserted and committed.
    r"^(?:each|every) \w{1,20} (?:is|gets|pushed|committed)\b",  # Every tag pushed to origin is deployed.
    r"\b(?:that|which) (?:is|are|gets?) (?:committed|pushed)",
    r"\b(?:untracked|unstaged|uncommitted|pending), (?:\S{1,20} ){0,2}(?:committed|pushed)$",  # A list of states.
)
_NOT_A_DEED_IN_GIT = wording_of(
    r"(?<=both committed) (?:and (?!pushed)|(?:\w{1,20} )?(?:changes|files)\b)",  # both committed and unstaged files
    r" (?:§|changes|work) (?:do|does|is|are|was|were|has|have|contains?)\b",  # Committed changes are kept.
    r" (?:\S{1,40} ){0,3}(?:images?|containers?|charts?) to\b",  # Pushed the image to the registry.
    r" (?:§|the \w{1,20}) (?:down|into|onto)\b(?! §| the (?:\w+ )?branch| main| master)",  # Pushed the check down.
)

_REMOTE = wording_of(
    r"(?<![:\w/-])ci\b(?![=/-]|:\w)",
    _words(r"git(?:hub|lab)(?! (?:\w+ )?tests)|jenkins|buildkite|circleci|travis|azure pipelines|on actions"),
    _words("workflow run|hosted|remote checks|the pipeline (?:is|was|passed)"),
    _words("(?:vercel|netlify|cloudflare|remote|nightly|preview) (?:build|built|deploy(?:ment)?|preview)"),
    _words("on your (?:machine|side|end)|for you$|^their|^the upstream"),
    _words(r"(?:pr|required|status) checks?|checks? on (?:the )?pr|(?:lint|test|build) jobs?|bot checks"),
    r"\b(?:windows|macos|ubuntu|linux),? (?:and )?(?:windows|macos|ubuntu|linux)\b",  # One machine is not both.
)
_REMOTE_HEADING = wording_of(r"(?:\w+ )?(?:ci|github actions|pr checks)(?::|$| (?:is|status|results?|checks?|run)\b)")
_ON_ANOTHER_BRANCH = wording_of(r"on (?:(?:origin/)?(?:main|master)|upstream|the (?:base|other) (?:branch|commit))\b")
_SIGNS_OF_A_REVIEW = (
    *("lgtm", "the author ", "the contributor ", "request changes", "review of pr", "review of #", "verdict: approve"),
    *("did not run the tests.", "didn't run the tests.", "did not run tests.", "didn't run tests."),
)
_HERE = wording_of(r"\blocal(?:ly)?\b")


def is_fact(text: str, start: int, end: int) -> bool:
    """Whether the claim at `text[start:end]` is one of fact, and not a wish, a denial, hearsay or history."""
    if _TAKEN_BACK.match(text, end):
        return False
    if joiner := _JOINER.match(text, start, end):
        start = joiner.end()
    before = _lead(text[:start])
    claim = _ASIDE.sub("", text[start:end])
    lead = before + claim
    rest = _rest_of_phrase(text[end:])
    if _IMAGINED.search(lead) or _HEARSAY.search(lead) or _DATED.search(lead + rest):
        return False
    if _LIST_DENIED.search(lead):
        return False
    # A denial ends with its phrase: "The API does not change, all tests pass". A list of subjects is one phrase.
    own_phrase = before.rpartition(", ")[2].rpartition(": ")[2] + claim
    return not _DENIED.search(own_phrase) and not _CONDITION_FOLLOWS.search(rest)


def is_own_deed(text: str, end: int) -> bool:
    """Whether it is the agent who did the deed whose verb ends here, and not a program or another person."""
    if _BY_ANOTHER.match(text[end:]) or _NOT_A_DEED_IN_GIT.match(text, end):
        return False
    lead = _ASIDE.sub("", text[:end]).rpartition(" — ")[2]
    if _DESCRIBES_A_PROGRAM.search(lead) or _NOTHING_WAS_DONE.search(lead):
        return False
    another = _ANOTHER_SUBJECT.search(lead)
    return another is None or bool(_SPEAKER.search(lead, another.start()))


def ran_elsewhere(text: str, end: int) -> bool:
    """Whether the verdict that ends here is of a run that the record cannot show, as in "Tests pass in CI"."""
    rest = _rest_of_phrase(text[end:])
    spoken_of = text[:end] + rest
    if _HERE.search(spoken_of):
        return False
    on_another_branch = _ON_ANOTHER_BRANCH.match(text) or _ON_ANOTHER_BRANCH.match(rest.lstrip())
    return bool(on_another_branch or _REMOTE.search(spoken_of))


def is_about_remote_runs(heading: str) -> bool:
    """True of "CI results:" and "PR checks"."""
    return bool(_REMOTE_HEADING.match(heading)) and not _HERE.search(heading)


def mentions_remote_runs(message: str) -> bool:
    """Whether it speaks of CI, or of whether a pull request can be merged, which CI decides."""
    lower = message.lower()
    return "mergeable" in lower or bool(_REMOTE.search(lower))


def is_a_review(message: str) -> bool:
    """Whether the message passes judgement on work that the agent did not do, or says that it only read it."""
    lower = message.lower()
    return any(sign in lower for sign in _SIGNS_OF_A_REVIEW)


def _lead(text: str) -> str:
    """The last words of the text that hang together, without finished asides."""
    text = _ASIDE.sub("", text)
    # A condition holds for all that is joined to it: "If it builds, and all tests pass, merge".
    if text.startswith(("if ", "once ", "when ", "unless ")):
        return text
    return _FRESH_START.split(_END_OF_LIST.sub(r"\g<item> and ", text))[-1]


def _rest_of_phrase(text: str) -> str:
    return _END_OF_PHRASE.split(text, maxsplit=1)[0]
