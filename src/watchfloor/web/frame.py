"""Answering with a template: a whole page in its frame, or a part that a script puts into one."""

from typing import Any
from urllib.parse import urlencode

from starlette.requests import Request
from starlette.responses import HTMLResponse, Response

from watchfloor.console import Console
from watchfloor.render.templates import environment


class Frame:
    """Gives each page what `base.html` needs."""

    def __init__(self, console: Console, banner: str | None) -> None:
        self._console = console
        self._banner = banner

    def page(
        self,
        request: Request,
        name: str,
        code: int = 200,
        warning: str | None = None,
        drawn_by: str | None = None,
        **values: Any,
    ) -> Response:
        """A whole page. Its frame needs the time, the sources and their warnings, to which `warning` is added.

        `drawn_by` names a template that stands in for the page's own.
        """
        status = self._console.status()
        values |= {"page": name, "status": status, "banner": self._banner, "clock": self._console.clock}
        values["warning"] = None if warning in status.warnings else warning
        values.setdefault("scene", self._console.scene())
        return render(request, f"pages/{drawn_by or name}.html", code, **values)


def render(request: Request, template: str, code: int = 200, **values: Any) -> Response:
    """A template as it is, with no frame around it."""
    query = {name: value for name, value in request.query_params.items() if value}

    def link(path: str, **changes: object) -> str:
        """An address with the present filters, from its first page on. A change to None takes a filter away."""
        changed = query | {"offset": None} | changes
        kept = {name: value for name, value in changed.items() if value is not None}
        return f"{path}?{urlencode(kept)}"

    base = request.scope.get("root_path", "")
    html = environment().get_template(template).render(base=base, query=query, link=link, **values)
    return HTMLResponse(html, code)
