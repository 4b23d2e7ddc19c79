"""A tool for each entry in the table of reads."""

from dataclasses import dataclass
from typing import Any

import msgspec

from watchfloor import reads
from watchfloor.mcp import own_debt
from watchfloor.mcp.descriptions import BY_TOOL
from watchfloor.model.parameters import describe

Json = dict[str, Any]

CONTINUATION = "continuation"
"""The one parameter that a tool has and its route does not."""

_NAMES = {"scene": "cards"}
"""The command is `watchfloor cards` too, and that word tells a model more."""
_DEFAULT_ROWS = 10
_DEFAULT_TIMELINE_ROWS = 20
"""A timeline's rows are short, and make sense only together."""
_OWN_PARAMETER_DESCRIPTIONS = {
    # The route says to pass `next`, which a tool's answer does not have.
    "offset": "Where to start. To get the next page, use `continuation` instead.",
    CONTINUATION: "To get the rest of an answer, pass the value that its last line gives.",
}


@dataclass(frozen=True)
class Tool:
    """One read, as a model is offered it."""

    read: reads.Read[Any, Any]

    @property
    def name(self) -> str:
        return _NAMES.get(self.read.name, self.read.name)

    @property
    def description(self) -> str:
        return BY_TOOL.get(self.name, f"{self.read.summary}.")

    def defaults(self) -> Json:
        """Those that differ from the route's, which are meant for a screen and not for a model's context."""
        if "limit" not in describe(self.read.parameters):
            return {}
        if self.read is reads.TIMELINE:
            return {"limit": _DEFAULT_TIMELINE_ROWS}
        return {"limit": _DEFAULT_ROWS}

    def input_schema(self) -> Json:
        """The route's parameters as a flat JSON schema. Some models' APIs refuse references and unions."""
        kind = self.read.parameters
        _, components = msgspec.json.schema_components([kind])
        struct = components[kind.__name__]
        properties = {name: _simplified(schema) for name, schema in struct["properties"].items()}
        properties[CONTINUATION] = {"type": "string"}
        for name, value in self.defaults().items():
            properties[name]["default"] = value
        for name, description in _OWN_PARAMETER_DESCRIPTIONS.items():
            if name in properties:
                properties[name]["description"] = description
        required = struct["required"]
        if self.read is reads.SEARCH:
            required = ["q"]  # The route also serves an empty search box.
            properties["limit"]["description"] = "How many hits. A page holds no more than 25."
        return {
            "type": "object",
            "properties": properties,
            "required": required,
            "additionalProperties": False,
        }


def all_tools() -> dict[str, Tool]:
    """By name."""
    tools = {tool.name: tool for tool in map(Tool, reads.READS)}
    tools["debt"] = Tool(own_debt.DEBT)
    return tools


def _simplified(schema: Json) -> Json:
    """Without the choice of null, since leaving a parameter out says the same."""
    simple = {key: value for key, value in schema.items() if key != "anyOf" and value is not None}
    for choice in schema.get("anyOf", []):
        if choice.get("type") != "null":
            simple = choice | simple
    if "enum" in simple:
        simple["type"] = "string"
    return simple
