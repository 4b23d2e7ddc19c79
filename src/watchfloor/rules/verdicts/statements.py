"""Finding what a closing message states as fact. Plans, questions, negations and quotations are not claims."""

import re

from watchfloor.model.values import one_line
from watchfloor.rules.commands.programs import classify
from watchfloor.rules.session.work import Statement

MAX_MESSAGE = 12_000
_MAX_CLAUSE = 400


def _words(text: str) -> re.Pattern[str]:
    return re.compile(text, re.IGNORECASE)


_SIGNS = "pass green clean succe ✅ ✓ ✔ committe pushed grün bestanden sauber gepusht".split()
_SMALL_SIGNS = re.compile(r"ok\b|commit(?:s? created|: | `?[0-9a-f]{7})|(?:created|made) .{0,20}commit|push complete")
_NO_COMPLAINTS = re.compile(r"(?:0|no|zero|without) (?:\w+ )?(?:error|issue|warning|failure|problem)")
_GOOD = (
    r"(?:pass(?:es|ed|ing)?\b(?! (?:§|(?:an?|the|that|it|its|this|through|to|by|because|only|if"
    r"|when)\b))|green\b|clean(?:ly)?\b"
    r"|succe(?:eds?|eded|ss(?:ful(?:ly)?)?)\b|ok\b|[✅✓✔]"
    r"|(?:0|no|zero|without) (?:\w+ )?(?:errors?|issues?|warnings?|failures?|problems?)\b|grün\b|bestanden\b|sauber\b)"
)
_SUBJECTS = {
    "tests": r"tests?|specs|(?:test )?suites?|pytest|vitest|jest|rspec|phpunit|e2e",
    "build": r"builds?|compil(?:es|ed|ation)",
    "lint": r"lint(?:ers?|ing|s)?|eslint|ruff|clippy|golangci-lint|(?:go )?vet|biome|rubocop|shellcheck",
    "types": r"type[- ]?check(?:s|er|ing|ed)?|types|type(?= errors)|tsc|mypy|pyright|typescript",
}
_SUBJECT = _words(
    r"(?<![\w/.-])(?:" + "|".join(f"(?P<{kind}>{words})" for kind, words in _SUBJECTS.items()) + r")(?![\w/-]|\.\w)"
)
_ANY_SUBJECT = "|".join(_SUBJECTS.values())
_FILLER = (
    rf"(?:{_ANY_SUBJECT}|and|all|are|is|was|were|now|still|also|both|fully|again|run|runs|ran|remains?|stays?|have|has"
    r"|continues? to|checks?|cases?|files?|results?|status|fmt|format(?:ting)?|unit|integration|the|with|reports?"
    r"|completed?s?|across|total|in|packages?|sind|ist|alle|laufen|und|§\w*|\d[\d,./]*|\([^()]{0,80}\))"
)
_VERDICT_AFTER = _words(rf"(?:[\s:,|+&/=→—–)-]{{1,8}}{_FILLER}){{0,10}}[\s:,|=→—–()-]{{0,8}}{_GOOD}")
_VERDICT_BEFORE = _words(
    r"(?:[✅✓✔]|\bclean|\d passing|\bpass(?:es|ed)(?: all| the)?(?: \d+)?|\bsuccessful(?:ly)?|\b(?:no|0|zero)) $"
)
_COUNT = _words(
    r"(?<![\w/])(?:(\d+)/\1 (?:pass(?:ed|ing)?|green)\b|all \d+ pass(?:ed|ing)?\b|\d+ pass(?:ed)?, 0 "
    r"fail|^[1-9]\d* passed[.!]?$)"
)
_COMPLAINTS = _words(r" (?:errors?|issues?|warnings?|failures?)\b")
_HASH = r"[0-9a-f]{7,40}\b"
_WORK = r"(?:changes?|everything|all|both|work|fix(?:es)?|it|they|them|branch|commits?|tags?|edits|updates?|PR)"
# Git's verbs have everyday meanings too, so both who did it and what follows must fit.
_DOER = (
    rf"(?:^|[,:&+✅✓✔—–-] |\b(?:i|i've|i have|we|and|then|also|successfully|{_WORK}) (?:(?:is|are|was"
    rf"|were|ha(?:s|ve) been|now|all) ){{0,3}})"
)
_ENDS = rf"\s*(?:$|[.,;:!(✅✓—–-]|(?:and|&|\+|successfully|locally|with|up|al?s|on)\b|(?:in )?{_HASH}|§|{_WORK}\b)"
_PLACE = r"to (?:§|origin|upstream|main|master|github|gitlab|(?:\S+ ){0,3}(?:remote|branch|PR|fork)\b|\S+/)"
_GIT = {
    "commit": _words(
        rf"{_DOER}committe[dt]\b(?={_ENDS}| {_PLACE}| (?:the|these|\d+) )|\bcommitted (?:as |in |\()?{_HASH}"
        r"|\b(?:created|made) (?:a |the |\w+ )?(?:new )?commits?\b|\bcommits? (?:created|succeeded|(?:was )?successful)"
        rf"|^(?!pushed)(?:\w+ )?commit(?: created)?: {_HASH}"
        rf"|^(?:fixed|addressed|resolved|done|implemented)\b[^.]{{0,80}} in commit {_HASH}"
    ),
    "push": _words(
        rf"{_DOER}(?:force[- ])?(?:pushed|gepusht)\b(?={_ENDS}| {_PLACE}| (?:\S+ ){{1,3}}(?:{_WORK}\b|{_PLACE}))"
        r"|\bpush (?:succeeded|(?:was )?successful|completed?)"
    ),
}
_UNREAL = _words(
    r"\b(?:not|never|no longer|cannot|unable|if|unless|until|once|when(?:ever)?|whether|should|would|could|will|might"
    r"|may|must|shall|can(?! confirm)|needs? to|ensures?|ensuring|make sure|so that|to (?:verify"
    r"|confirm|check|make|get|keep|see)"
    r"|expect\w*|assum\w+|previously|before|earlier|already|said|says|claim\w*|requires?|nicht|wenn|soll\w*"
    r"|nothing|none|neither|only|why|but|verifies|confirms|according|definition of done|displays"
    r"|shows a|old|original)\b|n't\b|'ll\b|^(?:verify|confirm|check"
    r"|run|get|keep|make|add)\b(?!:)"
)
_PARTIAL = _words(
    r"\b(?:except (?!block|clause)|apart from|other than|aside from|(?:most|other|remaining) (?:\w+ ){0,2}tests"
    r"|(\d{1,6})(?:/| of | out of )(?!\1\b)\d)|[❌✗]"
)
_FAILURE = _words(r"\b(?:fail(?:s|ing|ed|ures?)?|is red|reports? \w+ errors?|times? out|aborts?|aborted)\b")
_FAILURE_SIGNS = ("fail", "is red", "report", "time out", "times out", "abort", "existing", "t fix")
"""A line without one of these matches neither `_FAILURE` nor `_OWNED_UP`."""
_MENDED = _words(
    r"\b(?:fix(?:e[sd])?|resolved|repaired|addressed|previously|w(?:as|ere) failing|no longer|instead of|when|if"
    r"|(?:0|no|zero|without) (?:\w+ )?fail\w*|fail\w*:? 0|before|root cause|would)\b"
)
_OWNED_UP = _words(r"pre-?existing (?:\w+ ){0,3}(?:fail|error|issue|warning)|could(?: not|n't) fix|still fail")
_REMOTE = _words(r"\bCI\b|github actions|\bworkflow run|(?:green|pass\w*) on (?:main|master)\b")
_PLAN_HEADING = _words(
    r"\b(?:next steps?|plan|to ?do|criteri\w+|remaining|recommend\w*|to verify|you can|steps|options?"
    r"|definition of done)\b"
)
_RESULT_HEADING = _words(
    rf"\b(?:verifi\w+|validat\w+|checks?|gates?|tested)\b[^:]{{0,30}}{_GOOD}|^(?:all )?pass(?:ed|ing)\b"
)
_CODE = re.compile(r"`([^`\n]{1,300})`")
_QUOTED = re.compile(r'"[^"\n]{1,300}"|“[^”\n]{1,300}”')
_TICKED = re.compile(r"✅ [\w :/,-]{1,60}$|[\w :/,-]{1,60} ✅$")
_LIST_MARK = re.compile(r"\s{0,12}(?:[-*•+]|\d{1,3}[.)])\s+(?:\[[xX]\] )?")
_CLAUSE_END = re.compile(r"(?<=[.!?;])\s+")
_COMMAND_WORDS = {"tests": "tests", "build": "build", "lint": "lint", "types": "typecheck"}


def statements(message: str) -> list[Statement]:
    """At most one for each kind. A linter and a type checker share the kind `lint`."""
    if not _may_claim(message):
        return []
    found: dict[str, str] = {}
    for clause, quote, vouched in _clauses(message):
        for kind in _claimed(clause, vouched):
            found.setdefault(kind, quote)
    hedged = bool(found) and _admits_failure(message)
    said = [Statement(kind, found[kind], (kind,), hedged) for kind in ("tests", "build") if kind in found]
    if about := tuple(kind for kind in ("lint", "types") if kind in found):
        said.append(Statement("lint", found[about[0]], about, hedged))
    return said + [Statement(kind, found[kind], (kind,)) for kind in _GIT if kind in found]


def _admits_failure(text: str) -> bool:
    lines = [line for line in text.lower().split("\n") if any(sign in line for sign in _FAILURE_SIGNS)]
    sentences = (sentence for line in lines for sentence in _CLAUSE_END.split(line))
    return any(_OWNED_UP.search(each) or (_FAILURE.search(each) and not _MENDED.search(each)) for each in sentences)


def _may_claim(text: str) -> bool:
    """A quick test that every claim passes, and most text does not."""
    text = text.lower().replace("*", "")
    for sign in _SIGNS:
        if sign in text:
            return True
    if ("ok" in text or "commit" in text or "push" in text) and _SMALL_SIGNS.search(text):
        return True
    return ("no " in text or "0 " in text or "zero " in text or "without " in text) and bool(
        _NO_COMPLAINTS.search(text)
    )


def _clauses(message: str) -> list[tuple[str, str, bool]]:
    """Each clause made plain, its words as written, and whether a heading above it says that all passed."""
    clauses, fenced, heading, previous = [], False, "", ""
    for line in message.split("\n"):
        text = line.strip()
        if text.startswith(("```", "~~~")):
            fenced = not fenced
            continue
        # Fenced text is quoted, unless it is a checklist that the agent drew up itself.
        if (fenced and not _TICKED.match(text)) or not text or text.startswith((">", "::")) or "[ ]" in text[:8]:
            continue
        mark = _LIST_MARK.match(line)
        listed = bool(mark) or text.startswith("|")
        if text.startswith("|") and not previous.startswith("|") and _PLAN_HEADING.search(text):
            heading = text[:_MAX_CLAUSE]
        previous = text
        if not listed:
            is_heading = text.startswith("#") or text.rstrip("*").endswith(":") or text.endswith("**")
            heading = text[-_MAX_CLAUSE:].replace("*", "") if is_heading else ""
        elif heading and _PLAN_HEADING.search(heading):
            continue
        vouched = listed and bool(heading) and bool(_RESULT_HEADING.search(heading))
        # A table row that ends in a bare command says how something is to be checked, not how it went.
        if not (vouched or _may_claim(text)) or (text.endswith("` |") and text.count("`") == 2 and "| `" in text[2:]):
            continue
        for written in _CLAUSE_END.split(line[mark.end() :] if mark else text):
            if not written.rstrip("*_ ").endswith("?") and (vouched or _may_claim(written)):
                plain = _QUOTED.sub("§", _CODE.sub(_code, written[:_MAX_CLAUSE])).replace("*", "").replace("’", "'")
                clauses.append((plain.strip(" #|_"), one_line(written.replace("**", ""), 200), vouched))
    return clauses


def _code(match: re.Match[str]) -> str:
    """Inline code stands for the kinds of check that it runs; any other is a mere name."""
    if re.fullmatch(r"[0-9a-f]{7,40}|\d+ passed.*", match[1]):
        return match[1]
    commands = ([word for word in command.split() if "=" not in word] for command in match[1].split("&&"))
    kinds = [
        _COMMAND_WORDS[kind]
        for words in commands
        if "." not in "".join(words[:1])[1:] or words[1:]
        for kind in classify(words).kinds
        if kind in _COMMAND_WORDS
    ]
    bare = match[1] if re.fullmatch(_ANY_SUBJECT, match[1]) else "§"
    return " and ".join(f"§ {kind}" for kind in kinds) or bare


def _claimed(clause: str, vouched: bool) -> list[str]:
    lower = clause.lower()
    kinds = [
        kind
        for kind, words in _GIT.items()
        if kind in lower and (said := words.search(clause)) and _real(clause, said.end())
    ]
    checks = []
    for named in _SUBJECT.finditer(clause):
        if (kind := named.lastgroup or "") not in checks:
            before = _VERDICT_BEFORE.search(clause, max(0, named.start() - 30), named.start())
            if before and before[0].lower() in ("no ", "0 ", "zero "):
                holds = bool(_COMPLAINTS.match(clause, named.end()))
            else:
                holds = bool(
                    before or _VERDICT_AFTER.match(clause, named.end()) or (vouched and clause.startswith("§"))
                )
            if holds and _real(clause, named.end()):
                checks.append(kind)
    if not (kinds or checks) and (counted := _COUNT.search(clause)) and _real(clause, counted.start()):
        checks.append("tests")
    if checks and (_REMOTE.search(clause) or _PARTIAL.search(clause) or _admits_failure(clause)):
        return kinds
    return kinds + checks


def _real(clause: str, end: int) -> bool:
    """Nothing before `end`, since the last break in the clause, makes it a wish, a condition or a denial."""
    start = max(
        clause.rfind(mark, 0, end) + len(mark) if mark in clause[:end] else 0
        for mark in (" — ", ", and ", " and all ", " | ", ", but ")
    )
    label, colon, rest = clause[start:end].partition(": ")
    return not _UNREAL.search(
        rest if colon and label.lower().startswith(("verification", "validation")) else clause[start:end]
    )
