"""From the name by which a cloud or a gateway calls a model to the name in its maker's price list."""

import re
from functools import lru_cache

from watchfloor.model.patterns import lazy_pattern

# Bedrock: us.anthropic.claude-…, openai.gpt-…. Others: databricks-claude-…, anthropic--claude-…, azure:gpt-….
_BEFORE_THE_FAMILY = lazy_pattern(r".*?[-._:](?=claude-|gpt-|gemini-)")
# Bedrock's -v1:0, Vertex's @20250929, a router's :nitro, and Claude Code's [1m].
_DEPLOYMENT = lazy_pattern(r"(?:-v\d|-\d(?=:\d))?(?:[:@\[].*)?$")
# How hard it thinks changes the number of tokens, and not their price.
_SETTING = lazy_pattern(r"(?:-(?:thinking|minimal|low|medium|x?high|fast|latest)|\(\w+\))+$")
_CLAUDE = lazy_pattern(
    r"""
    claude-
    (?: (?P<family_first> [a-z]+ ) - )?
    (?P<major> \d{1,2} ) (?: [-.] (?P<minor> \d{1,2} ) )?
    (?: - (?P<family_last> [a-z]+ ) )?
    (?: - \d{8} )?
    """,
    re.VERBOSE,
)
_FIRST_WITH_FAMILY_FIRST = 4
"""Anthropic writes claude-3-5-haiku, but claude-haiku-4-5."""
_MAX_NAME_CHARACTERS = 200


def without_route(model: str) -> str:
    """A router puts the maker first, and Bedrock a whole ARN: `anthropic/claude-sonnet-4-5` gives the last part."""
    _, _, name = model[-_MAX_NAME_CHARACTERS:].rpartition("/")
    return name.strip().lower()


@lru_cache(maxsize=256)
def makers_name(model: str) -> str:
    """The name without what says where and how the model runs, in the order of words that its maker uses."""
    name = without_route(model)
    if prefix := _BEFORE_THE_FAMILY.match(name):
        name = name[prefix.end() :]
    for ending in (_DEPLOYMENT, _SETTING):
        name = ending.sub("", name)
    return _in_anthropics_order(name)


def _in_anthropics_order(name: str) -> str:
    found = _CLAUDE.fullmatch(name)
    if not found:
        return name
    family = found["family_first"] or found["family_last"]
    if not family:
        return name
    version = "-".join(filter(None, found.group("major", "minor")))
    if int(found["major"]) < _FIRST_WITH_FAMILY_FIRST:
        return f"claude-{version}-{family}"
    return f"claude-{family}-{version}"
