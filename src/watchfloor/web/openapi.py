"""The OpenAPI document, generated from the routes' types."""

from importlib.metadata import version
from typing import Any

import msgspec

from watchfloor.model import answers
from watchfloor.model.cards import Capture, Report
from watchfloor.web.api import READS, Export, Failure, Nothing


def openapi(prefix: str) -> dict[str, Any]:
    types = list(
        dict.fromkeys([Failure, Capture, Report, Export, *(t for r in READS.values() for t in (r.given, r.answer))])
    )
    references, components = msgspec.json.schema_components(types, ref_template="#/components/schemas/{name}")
    schemas = dict(zip(types, references, strict=True))

    def content(kind: type) -> dict[str, Any]:
        return {"application/json": {"schema": schemas[kind]}}

    def operation(summary: str, given: type, answer: dict[str, Any]) -> dict[str, Any]:
        fields = components[given.__name__]
        parameters = [
            {"name": name, "in": "query", "required": name in fields["required"], "schema": schema}
            for name, schema in fields["properties"].items()
        ]
        responses = {
            "200": {"description": summary, "content": answer},
            "default": {"description": "The cause of the refusal", "content": content(Failure)},
        }
        return {"summary": summary, "parameters": parameters, "responses": responses}

    paths: dict[str, Any] = {}
    for name, read in READS.items():
        described = operation(read.summary, read.given, content(read.answer) | ({"text/csv": {}} if read.table else {}))
        if read.table:
            described["parameters"].append({"name": "format", "in": "query", "schema": {"enum": ["json", "csv"]}})
        paths[f"/api/{name}"] = {"get": described}
    paths["/api/timeline"]["get"]["responses"]["404"] = {
        "description": "No such session",
        "content": content(answers.Timeline),
    }
    paths["/api/export"] = {
        "get": operation("A whole session", Export, {"text/markdown": {}, "text/html": {}, "application/json": {}})
    }
    paths["/api/stream"] = {
        "get": operation("The scene, on connecting and on each change", Nothing, {"text/event-stream": {}})
    }
    audit = operation("Compare captured cards with a fresh read", Nothing, content(Report))
    paths["/api/audit"] = paths["/api/codec-audit"] = {
        "post": audit | {"requestBody": {"required": True, "content": content(Capture)}}
    }
    info = {"title": "watchfloor", "version": version("watchfloor")}
    return {
        "openapi": "3.1.0",
        "info": info,
        "servers": [{"url": prefix or "/"}],
        "paths": paths,
        "components": {"schemas": components},
    }
