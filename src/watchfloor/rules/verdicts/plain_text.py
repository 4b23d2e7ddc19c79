"""Making a sentence plain for the patterns, and finding the commands and hashes that it names."""

from functools import lru_cache

from watchfloor.model.patterns import lazy_pattern
from watchfloor.rules.commands.programs import classify
from watchfloor.rules.commands.task_names import task_kind
from watchfloor.rules.verdicts.claim_kinds import ANY_SUBJECT, NAMED_CHECK, SUBJECTS
from watchfloor.rules.verdicts.wording import HASH, wording_of

_WRITTEN_CHARACTERS = 2000
_PLAIN_CHARACTERS = 400

_SENTENCE_END = lazy_pattern(r"\s(?:(?<=[.!?;]\s)(?<!e\.g\.\s|i\.e\.\s)(?<!incl\.\s)(?<!vs\.\s)|(?<=[.!]\*\*\s))\s*")
_RAN = lazy_pattern(r"^(?:I )?(?:[Rr]e-?)?[Rr]an ")
_VERDICT_ON_THEM = lazy_pattern(r"(?:[Bb]oth|[Aa]ll|[Tt]hey|[Ii]t) (?:pass|green|succeed)")
_INLINE_CODE = lazy_pattern(r"`(?P<code>[^`\n]{1,600})`")
_QUOTATION = lazy_pattern(r""""[^"\n]{1,300}"|“[^”\n]{1,300}”|«[^»\n]{1,300}»|'(?<!\w')[^'\n]{1,100}'(?!\w)""")
_SO_CALLED_FAILURE = lazy_pattern(r'"(?P<word>errors|failures)"')  # The 2 "errors" are expected.
_LINK = lazy_pattern(r"\[(?P<words>[^\[\]\n]{1,200})\]\([^()\s]{1,400}\)")
_ADDRESS = lazy_pattern(r"https?://\S{1,400}")
_LISTED_NAME = r"(?:tests?|build|lint(?:ing)?|typecheck|types|format(?:ting)?|fmt|vet)"
_SLASHED_NAMES = wording_of(rf"(?<![\w./-]){_LISTED_NAME}(?:/{_LISTED_NAME}){{1,5}}(?![\w/]|\.\w)")  # lint/format
_DECORATION = lazy_pattern("(?!🟢)[\U0001f300-\U0001faff✨]|\N{VARIATION SELECTOR-16}")  # 📦 Committed
_UNSAID = lazy_pattern(r"~~[^~]{1,300}~~|<!--.{0,300}?-->")  # Struck out, or hidden.
_HASH = lazy_pattern(rf"(?<![\w#/-])(?![a-f]+\b){HASH}(?!-)")  # Not a word such as "defaced", nor a part of a UUID.

_LOG_LINE = lazy_pattern(rf"(?P<hash>{HASH})(?: .*)?")  # `4f2a9c1 Round the fee`
_RESULT = lazy_pattern(r"\d+ (?:passed|pass|examples)\b.*")  # `12 passed in 0.3s`
_MAIN_BRANCHES = ("main", "master", "origin/main", "origin/master")
_CHECKS_NAME = wording_of(ANY_SUBJECT + "$")
# `test:ci`
_TASKS_NAME = lazy_pattern(
    r"(?:test|lint|build|check|typecheck|e2e|format)(?::[\w-]+)+|(?:lint|test|build)-(?:all|ci|fix|unit)"
)
# `TestRefund`
_TESTS_NAME = lazy_pattern(r"(?:Test[A-Z]|test_)[\w/]+|\S*(?:test_\w+|[._](?:test|spec))\.\w+(?:::\S+)?")
_RUNS_ALL_CHECKS = lazy_pattern(
    r"(?<![\w-])(?:check|ci|verify|validate|quality|qa|precommit|preflight)(?:[:-]all|\.sh)?$"
)


def sentences(line: str) -> list[str]:
    """The line, cut after each full stop, question mark, exclamation mark and semicolon that a space follows."""
    first, *others = _SENTENCE_END.split(line)
    pieces = [first]
    in_code = first.count("`") % 2 == 1
    for piece in others:
        # The full stop of `ruff check . --fix` ends nothing. "Ran `tsc` and `jest`; both pass" is one thought too.
        continues = in_code or (_VERDICT_ON_THEM.match(piece) and _RAN.match(pieces[-1]))
        if continues and len(pieces[-1]) < _WRITTEN_CHARACTERS:
            pieces[-1] += " " + piece
        else:
            pieces.append(piece)
        in_code ^= piece.count("`") % 2 == 1
    return pieces


def plain(written: str) -> str:
    """The text in lower case, without Markdown, and with `§` for each quotation and piece of inline code."""
    text = written[:_WRITTEN_CHARACTERS]
    if "`" in text:
        text = _INLINE_CODE.sub(lambda match: _stand_in(match["code"]), text)
    text = text.lower()
    if "](" in text:
        text = _LINK.sub(r"\g<words>", text)
    if "/" in text:
        text = _SLASHED_NAMES.sub(lambda match: match[0].replace("/", " + "), text)
        text = _ADDRESS.sub("§", text)
    if '"' in text or "'" in text or not text.isascii():
        text = _QUOTATION.sub("§", _SO_CALLED_FAILURE.sub(r"\g<word>", text))
    if "~~" in text or "<!--" in text:
        text = _UNSAID.sub("", text)
    if not text.isascii():
        text = _DECORATION.sub("", text.replace("🔴", "❌")).replace("’", "'")
    text = text.replace("*", "")
    return " ".join(text.split()).strip(" #|_")[:_PLAIN_CHARACTERS]


def hashes(written: str) -> list[str]:
    """The hashes of commits in the text."""
    return _HASH.findall(written[:_WRITTEN_CHARACTERS])


def commands(written: str, kind: str) -> list[str]:
    """The commands and tasks in the text that run checks of this kind, as they were typed."""
    written = written[:_WRITTEN_CHARACTERS]
    found = [code for code in _INLINE_CODE.findall(written) if kind in _kinds_run_by(code)]
    prose = _INLINE_CODE.sub("§", written).lower()
    return found + [name[0] for name in NAMED_CHECK.finditer(prose) if ":" in name[0] and name.lastgroup == kind]


def general_commands(written: str) -> list[str]:
    """The commands in the text that run checks without saying which, such as `make check`."""
    return [code for code in _INLINE_CODE.findall(written[:_WRITTEN_CHARACTERS]) if _stand_in(code) == "§ checks"]


@lru_cache(maxsize=2048)
def _stand_in(code: str) -> str:
    """A command stands for the checks that it runs, so "`pnpm test` passed" becomes "§ tests passed"."""
    if logged := _LOG_LINE.fullmatch(code):
        return logged["hash"]
    if _RESULT.fullmatch(code) or code in _MAIN_BRANCHES:
        return code
    if _TESTS_NAME.fullmatch(code):
        return "§ case"
    kinds = _kinds_run_by(code)
    if words := [f"§ {SUBJECTS[kind].word}" for kind in kinds if kind in SUBJECTS]:
        return " and ".join(words)
    if kinds:
        return kinds[-1]  # "`git push` succeeded"
    if _CHECKS_NAME.match(code):
        return code
    if _RUNS_ALL_CHECKS.search(code) and classify(code.split()).role != "harmless":
        return "§ checks"
    return "§"


def _kinds_run_by(code: str) -> list[str]:
    if _TASKS_NAME.fullmatch(code) and (kind := task_kind(code)):
        return [kind]
    kinds: list[str] = []
    for command in code.split("&&"):
        words = [word for word in command.split() if "=" not in word]  # Without settings such as `CI=1`.
        # `test_cart.py` on its own is the name of a file, and not a command.
        is_file_name = len(words) == 1 and "." in words[0].removeprefix(".") and not words[0].startswith("./")
        if not is_file_name:
            kinds += classify(words).kinds
    return kinds
