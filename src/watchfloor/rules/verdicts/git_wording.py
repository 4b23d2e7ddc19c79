"""The words in which agents say that they made a commit or a push. `wording` says what text the patterns are tried on.

Git's verbs have everyday meanings too, as in "the transaction is committed before the lock is released" and "I pushed
back". So both what comes before the verb and what follows it must fit.
"""

from watchfloor.rules.verdicts.wording import ASIDE, HASH, NUMBER, TICK, any_of

_THE_WORK = any_of(
    r"changes?|everything|all|work|fix(?:es)?|it|this|they|them|edits|updates?",
    r"both|branch(?:es)?|commits?|tags?|prs?|alles|änderungen",
)
_AUXILIARIES = r"(?:(?:is|are|was|were|ha(?:s|ve)|been|now|all|both|also|just|successfully|ist|sind|wurden?) ){0,3}"
_BEFORE_VERB = (
    any_of(
        "^",  # Committed.
        rf"(?:[,:&+|→—–-]|{TICK}) ",  # Done, committed.
        rf"\b(?:i|i've|we|we've|and|then|und|{_THE_WORK})(?:'s)? ",  # The fix has been committed.
    )
    + _AUXILIARIES
)
_AFTER_VERB = r"\s{0,2}" + any_of(
    "$",
    rf"\.(?!\w)|[,;:!(|—–]|- |{TICK}",
    r"(?:and|but|und|&|\+|successfully|cleanly|locally|separately|together|now)(?!\w)",  # Committed and pushed.
    r"(?:with|up|al?s|on|auf)\b",
    rf"(?:in |at |through )?(?:commit )?{HASH}",  # Committed in 4f2a9c1.
    r"§|(?:origin/)?(?:main|master)\b",
    rf"{_THE_WORK}\b(?! (?:down|back|further|into|onto|out|to (?:the|an?) ))",  # Committed everything.
)
_TO_A_REMOTE = "to " + any_of(
    r"§|(?:origin|upstream|main|master|develop|dev|github|gitlab)\b",
    r"(?:\S{1,60} ){0,3}(?:remote|branch|pr|mr|fork|repo(?:sitory)?|(?:pull|merge) request)\b",  # to the feature branch
    r"[\w.-]{1,60}/",  # to fix/cart
)
_SPEAKER = rf"(?:^|{TICK} |[,:—–] |\b(?:i|i've|we|and|then) ){_AUXILIARIES}"
_COMMITS = rf"(?:a|the|{NUMBER}) (?:[\w-]{{1,20}} ){{0,2}}commits?\b(?! (?:message|hook|hash|template|plan))"

COMMITTED = any_of(
    # I committed the parser.
    rf"{_BEFORE_VERB}committe[dt]\b(?={_AFTER_VERB}| {_TO_A_REMOTE}| (?:the|these|those|my|your|{NUMBER}) )",
    # The parser is committed as 4f2a9c1. Parser committed locally.
    rf"\bcommitte[dt]:? (?:(?:al?s |\()?{HASH}|locally\b|(?:and|und) (?:pushed|gepusht))",
    rf"(?<!was )(?<!were )\bcommitte[dt] in {HASH}",  # But "the key was committed in 4f2a9c1" tells of history.
    r"\b(?:is|are|been|now) committed (?:on|to) (?:branch )?(?:§|main\b|master\b)",  # The parser is committed on `dev`.
    rf"{_SPEAKER}(?:created|made|amended) (?:{_COMMITS}|commits? {HASH})",  # I made two commits.
    # Commit 4f2a9c1 created. The commit succeeded.
    rf"(?:^|[,:—–] |{TICK} |\band )(?:the |git |both |new |empty |{NUMBER} )?commits? (?:{HASH} )?{_AUXILIARIES}"
    r"(?:created|succeeded|successful|went through|erstellt)\b(?! by)",
    # Fixed in commit 4f2a9c1.
    rf"^(?:fixed|addressed|resolved|done|implemented)\b(?! upstream)[^.]{{0,80}} in commit {HASH}",
)
_NOT_TOLD_OF = any_of(
    r"\s{0,2}(?:$|[.,;:(|—–§-])",  # Commit 4f2a9c1: round the fee
    r" (?:(?:is|are) )?(?:now )?(?:on|auf|ready|landed|and|with)\b",  # Commit 4f2a9c1 is on `dev`.
)
"""What follows the hash of a commit that is presented. "Commit 4f2a9c1 removes the cache" tells of one instead."""
COMMIT_PRESENTED = any_of(
    rf"(?:^|[,—–|] |{TICK} )(?!pushed)(?:\w{{1,12}} )?commits?(?: hash| sha| id)?(?:: | \| | — ){HASH}",
    rf"(?:^|[,—–] |{TICK} )(?:new )?commits? {HASH}(?={_NOT_TOLD_OF})",
    rf"\b(?:landed|fixed|addressed|done) (?:as|in) (?:commit )?{HASH}",  # Landed as 4f2a9c1.
    rf"\b(?:fixed|squashed) in(?:to)? (?:a |one )?(?:single )?commit:? {HASH}",
    rf"\bcommits? (?:{ASIDE} )?{_AUXILIARIES}landed\b",  # Both commits landed.
    # Three commits on `dev`.
    rf"(?:^|[,:—–] |\bin )(?:all )?(?:both|{NUMBER}) (?:\w{{1,12}} )?commits? {_AUXILIARIES}(?:on|ready|in place)\b",
)
"""A commit is put forward as the result of the work, but the same words could name anybody's commit."""

# Pushed the parser to origin.
_PUSHED_SOMETHING = (
    rf" (?!back\b)(?:\S{{1,60}} ){{1,4}}(?:(?:changes?|fix(?:es)?|branch|commits?|tags?|pr|updates?)\b|{_TO_A_REMOTE})"
)
_PUSHED = r"(?:force[- ]|re-)?(?:pushed|gepusht)\b"
PUSHED = any_of(
    rf"{_BEFORE_VERB}{_PUSHED}(?={_AFTER_VERB}| {_TO_A_REMOTE}|{_PUSHED_SOMETHING})",
    rf"\b(?:is|are|been|now) {_PUSHED}(?=[.!]?$| and | {_TO_A_REMOTE})",  # The parser is pushed.
    rf"(?:§|\bmain|\bmaster|\b{HASH}) {_AUXILIARIES}{_PUSHED}(?={_AFTER_VERB}| {_TO_A_REMOTE})",  # `fix/cart` pushed.
    rf"^\w{{2,20}}ed and {_PUSHED}(?! back)",  # Implemented and pushed the parser.
    rf"^v\d[\w.-]{{1,20}} {_PUSHED}",  # v1.2.0 pushed.
    r"(?<!branch )\(pushed\)",
    r"\bpushed to (?:origin|upstream)\b",  # Parser pushed to origin.
    r"\b(?:auf|nach|zu) \S{1,60} gepusht\b",
    r"\bpush:? (?:succeeded|(?:was )?successful|completed?|went through)\b",
)

_DID_NOT = r"(?:\bnot|n't|\bunable to|\bfailed to) (?:yet |been |be ){0,2}"
NOT_COMMITTED = any_of(
    r"\b(?:commit|signing|hook)s? (?:\w{1,12} ){0,2}(?:failed|rejected|blocked|aborted)\b",  # Signing failed.
    rf"{_DID_NOT}commit",  # I could not commit the rest.
    r"\b(?:still|remains?|left) (?:\w{1,12} ){0,3}(?:uncommitted|unstaged)\b|\bstill staged\b",
)
NOT_PUSHED = any_of(
    r"\bpush(?:es|ing)? (?:\S{1,40} ){0,4}(?:failed|rejected|blocked|denied|refused)\b",  # The push to main failed.
    rf"{_DID_NOT}push",  # The tag is not pushed.
    r"\bunpushed\b|\b(?:rejected|refused) the push\b",
)
