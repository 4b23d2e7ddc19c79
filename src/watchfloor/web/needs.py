"""Needs you as the stream sends it."""

from watchfloor.model.cards import Scene
from watchfloor.render.templates import environment
from watchfloor.render.views.needs import needs_view


class NeedsDrawing:
    """Draws Needs you once for all streams, and again only when it differs: most changes are of agents at work."""

    def __init__(self) -> None:
        self._latest: tuple[object, str] = (None, "")
        """The view that was drawn last, and its HTML. They are replaced together, so threads need no lock."""

    def draw(self, scene: Scene) -> str:
        needs = needs_view(scene)
        drawn_needs, html = self._latest
        if needs != drawn_needs:
            html = environment().get_template("components/needs.html").render(needs=needs, machine=None)
            self._latest = (needs, html)
        return html
