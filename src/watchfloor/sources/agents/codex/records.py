"""The shape of a line in a Codex rollout.

Only the fields named here are decoded, which is much of why reading is fast. A value of the wrong type makes its
whole line unreadable, and payloads of different types use one name for different things. So most fields are an
`object`, and are checked where they are used.
"""

from typing import Any

import msgspec
from msgspec import Raw, Struct

from watchfloor.model.events import Speed, Tokens
from watchfloor.model.values import count


class Counts(Struct, gc=False):
    """Tokens as Codex counts them: the input includes what was read from the cache and written to it."""

    input_tokens: object = None
    cached_input_tokens: object = None
    cache_write_input_tokens: object = None
    output_tokens: object = None

    def fingerprint(self) -> str:
        """A text by which the same counts are known again, in this rollout or in a fork's copy."""
        return f"{self.input_tokens}:{self.cached_input_tokens}:{self.output_tokens}"

    def tokens(self, speed: Speed | None) -> Tokens:
        """The same counts without the overlap."""
        cache_read = count(self.cached_input_tokens)
        cache_write = count(self.cache_write_input_tokens)
        fresh = max(0, count(self.input_tokens) - cache_read - cache_write)
        return Tokens(fresh, count(self.output_tokens), cache_read, cache_write, speed=speed)


class Counters(Struct, gc=False):
    """The running totals of a thread, and what its latest response added to them."""

    total_token_usage: Counts | None = None
    last_token_usage: Counts | None = None
    model_context_window: object = None


class Payload(Struct, gc=False):
    """The fields of the payloads that come often. Each type uses a few."""

    type: object = None
    id: object = None
    # In messages and reasoning.
    role: object = None
    content: object = None
    summary: object = None
    message: object = None
    phase: object = None
    # In calls and their outputs.
    name: object = None
    call_id: object = None
    arguments: object = None
    input: object = None
    action: object = None
    output: object = None
    # In the start, the settings and the end of a turn.
    turn_id: object = None
    model: object = None
    approval_policy: object = None
    model_context_window: object = None
    error: object = None
    thread_settings: object = None
    # In `thread_rolled_back`.
    num_turns: object = None
    # In `item_completed`.
    item: object = None
    # In `token_count`.
    info: Counters | str | list[Any] | float | bool | None = None
    rate_limits: Raw = Raw()
    """Left undecoded, since it comes with every count and seldom changes."""
    # In `token_usage_record`.
    usage: Counts | str | list[Any] | float | bool | None = None
    thread_token_usage: Counts | None = None
    thread_id: object = None
    response_id: object = None
    # In `exec_command_end` and `patch_apply_end`.
    command: object = None
    aggregated_output: object = None
    exit_code: object = None
    changes: object = None
    success: object = None


class Line(Struct, gc=False):
    """The wrapper around each payload. A line in the bare layout has none, and so decodes with no `payload`."""

    type: str | None = None
    timestamp: object = None
    ordinal: int | None = None
    """The line's number in its thread, in the paginated layout."""
    payload: Payload | str | list[Any] | None = None
    record_type: object = None
    """Marks the `{"record_type": "state"}` lines of the bare layout."""


decode_line = msgspec.json.Decoder(Line).decode
decode_bare_item = msgspec.json.Decoder(Payload).decode
decode_all_fields = msgspec.json.Decoder(dict[str, Any]).decode


def text_of(content: object) -> str:
    """The text of content that is a string or a list of parts. Parts without text, such as images, are left out."""
    if isinstance(content, str):
        return content
    if not isinstance(content, list):
        return ""
    texts = []
    for part in content:
        text = part.get("text") if isinstance(part, dict) else None
        if text and isinstance(text, str):
            texts.append(text)
    return "\n".join(texts)
