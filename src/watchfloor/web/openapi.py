"""The OpenAPI document, made from the table of reads."""

from importlib.metadata import version
from typing import Any

import msgspec

from watchfloor.model.answers import Timeline
from watchfloor.model.audit import Capture, Report
from watchfloor.model.parameters import Parameters
from watchfloor.model.seen import Seen, SeenRequest
from watchfloor.reads import EXPORT, READS, Read
from watchfloor.web.api import Failure

Json = dict[str, Any]
_FORMAT = {
    "name": "format",
    "in": "query",
    "description": "With `csv`, the answer is the rows alone, as a file for a spreadsheet.",
    "schema": {"enum": ["json", "csv"]},
}


class _Schemas:
    """The JSON schemas of all that the routes take and give."""

    def __init__(self) -> None:
        types: list[type] = [Failure, Capture, Report, Seen, SeenRequest, EXPORT.parameters]
        for read in READS:
            types += [read.parameters, read.answer]
        references, self.components = msgspec.json.schema_components(types, ref_template="#/components/schemas/{name}")
        self._references = dict(zip(types, references, strict=True))

    def content(self, kind: type) -> Json:
        """A body of this type."""
        return {"application/json": {"schema": self._references[kind]}}

    def query(self, kind: type[Parameters]) -> list[Json]:
        """A query parameter for each field of this type."""
        struct = self.components[kind.__name__]
        return [
            {
                "name": name,
                "in": "query",
                "description": schema["description"],
                "required": name in struct["required"],
                "schema": schema,
            }
            for name, schema in struct["properties"].items()
        ]


def openapi(prefix: str) -> Json:
    """The document for an app that is mounted under `prefix`."""
    schemas = _Schemas()
    paths = {f"/api/{read.name}": {"get": _read(schemas, read)} for read in READS}

    files: Json = {"text/markdown": {}, "text/html": {}, "application/json": {}}
    paths["/api/export"] = {"get": _operation(schemas, EXPORT.summary, EXPORT.parameters, files)}

    stream = _operation(schemas, "The scene, on connecting and on each change", Parameters, {"text/event-stream": {}})
    paths["/api/stream"] = {"get": stream}

    audit = _operation(schemas, "Compare captured cards with a fresh read", Parameters, schemas.content(Report))
    audit["requestBody"] = {"required": True, "content": schemas.content(Capture)}
    paths["/api/audit"] = paths["/api/codec-audit"] = {"post": audit}

    seen = _operation(schemas, "Mark waits as seen, or bring them back", Parameters, schemas.content(Seen))
    seen["requestBody"] = {"required": True, "content": schemas.content(SeenRequest)}
    paths["/api/seen"] = {"post": seen}

    return {
        "openapi": "3.1.0",
        "info": {"title": "watchfloor", "version": version("watchfloor")},
        "servers": [{"url": prefix or "/"}],
        "paths": paths,
        "components": {"schemas": schemas.components},
    }


def _read(schemas: _Schemas, read: Read[Any, Any]) -> Json:
    operation = _operation(schemas, read.summary, read.parameters, schemas.content(read.answer))
    if read.row:
        operation["parameters"].append(_FORMAT)
        operation["responses"]["200"]["content"]["text/csv"] = {}
    if read.answer is Timeline:
        operation["responses"]["404"] = {"description": "No such session", "content": schemas.content(Timeline)}
    return operation


def _operation(schemas: _Schemas, summary: str, parameters: type[Parameters], content: Json) -> Json:
    return {
        "summary": summary,
        "parameters": schemas.query(parameters),
        "responses": {
            "200": {"description": summary, "content": content},
            "default": {"description": "The cause of the refusal", "content": schemas.content(Failure)},
        },
    }
