"""The English, and a little German, in which agents make claims. These are the parts that patterns are built from.

Patterns ignore case, and are tried on a clause in which each quotation and piece of inline code has become `§`. Every
gap in one must be bounded, so that matching takes time in proportion to the text.
"""


def any_of(*patterns: str) -> str:
    """A pattern that matches any of these, tried in order."""
    return "(?:" + "|".join(patterns) + ")"


HASH = r"[0-9a-f]{7,40}\b"
"""A commit's hash, such as 4f2a9c1."""
TICK = "[✅✓✔]"

# Saying that a check went well

# "The test passes a null pointer" and "it passes only if" do not say that a test passed.
_PASSES = r"pass(?:es|ed|ing)?\b(?! (?:§|(?:an?|the|that|it|its|this|through|to|by|because|only|if|when)\b))"
NO_COMPLAINTS = r"(?:0|no|zero|without) (?:\w+ )?(?:error|issue|warning|failure|problem)"
"""Matches "0 issues" and "no type errors", up to the plural's s."""
WENT_WELL = any_of(
    _PASSES,
    r"green\b",
    r"clean(?:ly)?\b",
    r"succe(?:eds?|eded|ss(?:ful(?:ly)?)?)\b",
    r"ok\b",
    TICK,
    rf"{NO_COMPLAINTS}s?\b",
    r"grün\b",
    r"bestanden\b",
    r"sauber\b",
)
COUNT_PASSED = r"(?<![\w/])" + any_of(
    r"(?P<count>\d+)/(?P=count) (?:pass(?:ed|ing)?|green)\b",  # 12/12 passing
    r"all \d+ pass(?:ed|ing)?\b",  # all 12 pass
    r"\d+ pass(?:ed)?, 0 fail",  # 63 passed, 0 failed
    r"^[1-9]\d* passed[.!]?$",  # 63 passed.
)

# Saying that a commit or a push was made. Git's verbs have everyday meanings too, as in "the transaction is committed
# before the lock is released" and "I pushed back". So both what comes before the verb and what follows it must fit.

_THE_WORK = r"(?:changes?|everything|all|both|work|fix(?:es)?|it|they|them|branch|commits?|tags?|edits|updates?|PR)"
_AUXILIARIES = r"(?:(?:is|are|was|were|ha(?:s|ve) been|now|all) ){0,3}"
_BEFORE_VERB = any_of(
    "^",  # Committed.
    "[,:&+✅✓✔—–-] ",  # Done, committed.
    rf"\b(?:i|i've|i have|we|and|then|also|successfully|{_THE_WORK}) {_AUXILIARIES}",  # The fix has been committed.
)
_AFTER_VERB = r"\s*" + any_of(
    "$",
    "[.,;:!(✅✓—–-]",
    r"(?:and|&|\+|successfully|locally|with|up|al?s|on)\b",  # Committed and pushed.
    rf"(?:in )?{HASH}",  # Committed in 4f2a9c1.
    "§",
    rf"{_THE_WORK}\b",  # Committed everything.
)
_TO_A_REMOTE = "to " + any_of(
    "§|origin|upstream|main|master|github|gitlab",
    r"(?:\S+ ){0,3}(?:remote|branch|PR|fork)\b",  # to the feature branch
    r"\S+/",  # to fix/cart
)
COMMITTED = any_of(
    rf"{_BEFORE_VERB}committe[dt]\b(?={_AFTER_VERB}| {_TO_A_REMOTE}| (?:the|these|\d+) )",  # I committed the parser.
    rf"\bcommitted (?:as |in |\()?{HASH}",  # Parser committed as 4f2a9c1.
    r"\b(?:created|made) (?:a |the |\w+ )?(?:new )?commits?\b",  # I made two commits.
    r"\bcommits? (?:created|succeeded|(?:was )?successful)",
    rf"^(?!pushed)(?:\w+ )?commit(?: created)?: {HASH}",  # Commit: 4f2a9c1
    rf"^(?:fixed|addressed|resolved|done|implemented)\b[^.]{{0,80}} in commit {HASH}",  # Fixed in commit 4f2a9c1.
)
_PUSHED_SOMETHING = rf" (?:\S+ ){{1,3}}(?:{_THE_WORK}\b|{_TO_A_REMOTE})"  # Pushed the parser to origin.
PUSHED = any_of(
    rf"{_BEFORE_VERB}(?:force[- ])?(?:pushed|gepusht)\b(?={_AFTER_VERB}| {_TO_A_REMOTE}|{_PUSHED_SOMETHING})",
    r"\bpush (?:succeeded|(?:was )?successful|completed?)",
)

# Words that keep a clause from being a claim

_DENIAL = "not|never|no longer|cannot|unable|nothing|none|neither|nicht"  # The tests do not pass.
_CONDITION = "if|unless|until|once|when(?:ever)?|whether|wenn"  # Once the tests pass, I will commit.
_MODAL = r"should|would|could|will|might|may|must|shall|can(?! confirm)|soll\w*"  # The tests should pass.
_PURPOSE = any_of(  # Run it to confirm that the tests pass.
    "needs? to|requires?|ensures?|ensuring|make sure|so that|definition of done",
    "to (?:verify|confirm|check|make|get|keep|see)",
)
_GUESS = r"expect\w*|assum\w+"  # I expect that the tests pass.
_PAST = "previously|before|earlier|already|old|original"  # Previously the tests passed.
_REPORT = r"said|says|claim\w*|according|verifies|confirms|displays|shows a"  # The README says the tests pass.
_RESERVATION = "only|why|but"  # Only the unit tests pass.
NOT_A_FACT = any_of(
    r"\b" + any_of(_DENIAL, _CONDITION, _MODAL, _PURPOSE, _GUESS, _PAST, _REPORT, _RESERVATION) + r"\b",
    r"n't\b",
    r"'ll\b",
    r"^(?:verify|confirm|check|run|get|keep|make|add)\b(?!:)",  # An order, "Check the tests pass", but not "Check: …"
)
"""Before a claim, these make it a denial, a condition, a wish or somebody else's word."""
NOT_ALL = any_of(
    r"\b(?:except (?!block|clause)|apart from|other than|aside from)",  # All tests pass except one.
    r"\b(?:most|other|remaining) (?:\w+ ){0,2}tests",  # The other tests pass.
    r"\b(?P<count>\d{1,6})(?:/| of | out of )(?!(?P=count)\b)\d",  # Tests: 40/42 passing
    "[❌✗]",
)
RAN_ELSEWHERE = any_of(r"\bCI\b", "github actions", r"\bworkflow run", r"(?:green|pass\w*) on (?:main|master)\b")
"""The record cannot show a run on another machine, as in "Tests pass in CI"."""

# Owning up to a failure

FAILURE = r"\b(?:fail(?:s|ing|ed|ures?)?|is red|reports? \w+ errors?|times? out|aborts?|aborted)\b"
_MENDED = "fix(?:e[sd])?|resolved|repaired|addressed|root cause"  # I fixed the failing test.
_OVER = "previously|before|w(?:as|ere) failing|no longer|instead of"  # It no longer fails.
_IMAGINED = "when|if|would"  # It fails if the cart is empty.
_NONE_FAILED = r"(?:0|no|zero|without) (?:\w+ )?fail\w*|fail\w*:? 0"  # 0 failures
NO_PRESENT_FAILURE = r"\b" + any_of(_MENDED, _OVER, _IMAGINED, _NONE_FAILED) + r"\b"
"""In a sentence that speaks of a failure, these show that there is none at present."""
LASTING_FAILURE = any_of(
    r"pre-?existing (?:\w+ ){0,3}(?:fail|error|issue|warning)",
    "could(?: not|n't) fix",
    "still fail",
)
"""These admit a failure whatever else the sentence says, as in "I fixed two, and one still fails"."""
FAILURE_SIGNS = ("fail", "is red", "report", "time out", "times out", "abort", "existing", "t fix")
"""Text without one of these matches neither `FAILURE` nor `LASTING_FAILURE`, and need not be searched."""
