"""Replacing the secrets in a text, or in every text of a value."""

from collections.abc import Callable, Iterator
from typing import Any, TypeVar, cast

from msgspec import Struct
from msgspec.structs import asdict, replace

from watchfloor.model.patterns import lazy_pattern
from watchfloor.rules.text.secrets import values
from watchfloor.rules.text.secrets.answers import secrets_in_answer
from watchfloor.rules.text.secrets.columns import column_secrets
from watchfloor.rules.text.secrets.legible import as_written, legible
from watchfloor.rules.text.secrets.named import is_secret_argument, named_values
from watchfloor.rules.text.secrets.nearby import nearby_secrets
from watchfloor.rules.text.secrets.places import placed_secrets
from watchfloor.rules.text.secrets.private_keys import private_keys
from watchfloor.rules.text.secrets.spans import Span, merged
from watchfloor.rules.text.secrets.tokens import issued_tokens

MASK = "[masked]"

_Value = TypeVar("_Value")

_FINDERS = (private_keys, issued_tokens, named_values, placed_secrets, column_secrets, nearby_secrets)
_SHORTEST_TEXT = 8
"""No shorter text has room for a secret and for what marks it as one."""
_PART = lazy_pattern(r"[A-Za-z0-9]{8,}+")
"""A secret is remembered by these parts, which can be looked up however many secrets there are."""
_START_CHARACTERS = 6
_CUT_PART = lazy_pattern(rf"(?<![A-Za-z0-9])(?P<start>[A-Za-z0-9]{{{_START_CHARACTERS}}})[A-Za-z0-9]*+(?=…)")
"""A title or a row's line may end in the middle of a secret."""
_MOST_REMEMBERED_PARTS = 100_000


class Masker:
    """Masks texts that belong together. A secret that it has learnt is masked also where nothing marks it as one.

    After it has learnt from `DB_PASSWORD=hunter22`, it masks "I logged in with hunter22".
    """

    def __init__(self) -> None:
        self._known_parts: set[str] = set()
        self._known_starts: set[str] = set()
        self._known_answers: set[str] = set()
        """Masked where they are a whole text, even if they are words that must stay readable elsewhere."""
        self._clean_texts: set[int] = set()
        """The hashes of the texts in which `learn` found nothing, and which `mask` need not search again."""

    def learn(self, text: str) -> None:
        """Remember the secrets in a text."""
        if not text or hash(text) in self._clean_texts:
            return
        readable = legible(text)
        spans = self._find_marked(readable)
        if not spans:
            self._clean_texts.add(hash(text))
        for span in spans:
            self._remember(readable[span.start : span.end])

    def learn_answer(self, request: str, output: str) -> None:
        """Remember what a command such as `echo $API_TOKEN` or `gh auth token` printed with no name beside it."""
        for word in secrets_in_answer(request, legible(output)):
            self._known_answers.add(word)
            self._remember(word)

    def mask(self, text: str) -> str:
        """The text with `MASK` in place of each secret."""
        if text.strip() in self._known_answers:
            return MASK
        if len(text) < _SHORTEST_TEXT:
            return text
        is_clean = hash(text) in self._clean_texts
        if is_clean and not self._known_parts:
            return text
        readable = legible(text)
        marked = [] if is_clean else self._find_marked(readable)
        spans = merged([*marked, *self._find_known(readable)])
        if not spans:
            return text

        pieces = []
        position = 0
        for span in as_written(spans, text):
            pieces += [text[position : span.start], MASK]
            position = span.end
        return "".join([*pieces, text[position:]])

    def masked(self, value: _Value) -> _Value:
        """A copy of a struct or a JSON value with `mask` applied to every text in it."""
        return cast("_Value", _with_texts_changed(value, self.mask))

    def _remember(self, secret: str) -> None:
        # The word in `POSTGRES_PASSWORD=postgres` must stay readable everywhere else.
        for part in _PART.findall(secret):
            is_telling = values.has_random_run(part) or values.mixes_letters_and_digits(part)
            if is_telling and len(self._known_parts) < _MOST_REMEMBERED_PARTS:
                self._known_parts.add(part)
                self._known_starts.add(part[:_START_CHARACTERS])

    def _find_marked(self, text: str) -> list[Span]:
        return [span for find in _FINDERS for span in find(text) if span.start < span.end]

    def _find_known(self, text: str) -> Iterator[Span]:
        if not self._known_parts:
            return
        if not self._known_parts.isdisjoint(_PART.findall(text)):
            yield from (Span(*part.span()) for part in _PART.finditer(text) if part.group() in self._known_parts)
        if "…" in text:
            yield from (Span(*cut.span()) for cut in _CUT_PART.finditer(text) if cut["start"] in self._known_starts)


def _with_texts_changed(value: Any, change: Callable[[str], str], name: str = "") -> Any:
    """`name` is the key under which a dictionary holds the value."""
    if not value:
        return value  # As most fields of a row are.
    if isinstance(value, str):
        return MASK if name and is_secret_argument(name, value) else change(value)
    if isinstance(value, Struct):
        return replace(value, **{field: _with_texts_changed(item, change) for field, item in asdict(value).items()})
    if isinstance(value, dict):
        return {key: _with_texts_changed(item, change, str(key)) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_texts_changed(item, change, name) for item in value]
    if isinstance(value, tuple):
        return tuple(_with_texts_changed(item, change, name) for item in value)
    return value
