"""What differs between the two products that peer.py compares: how each is started, and its routes.

Both classes have the same methods. `wait_for_first_list` returns the server's age when it first lists a session.
"""

from typing import NamedTuple

from measure import Server, start_watchfloor, wait_for_index


class Tab(NamedTuple):
    """How a product's page keeps a session up to date."""

    stream_route: str
    change_event: str
    """The event on that stream after which the page fetches `rows_route`."""
    rows_route: str
    other_routes: tuple[str, ...] = ()
    """What else the page fetches at every change, before the rows."""


class Watchfloor:
    name = "watchfloor"

    def __init__(self, home, index_folder):
        self.home = home
        self.index_folder = index_folder

    def start(self):
        return start_watchfloor(self.home, self.index_folder)

    def wait_for_first_list(self, server):
        return server.wait_until(self.list_route(), lambda answer: answer["rows"])

    def wait_for_index(self, server):
        wait_for_index(server, "sessions_ready")
        wait_for_index(server, "search_ready")

    def list_route(self):
        return "/api/sessions?limit=50"

    def events_route(self, session, limit):
        return f"/api/timeline?session={session}&limit={limit}"

    def search_route(self, word):
        return f"/api/search?q={word}&limit=20"

    def tab(self, session):
        return Tab("/part/stream", "cards", f"/part/rows?id={session}&limit=30", (f"/part/header?id={session}",))


class Agentsview:
    name = "agentsview"
    port = 8080  # Its default, which is free in a new network namespace.

    def __init__(self, home, program):
        self.home = home
        self.index_folder = home / ".agentsview"
        self._program = program

    def start(self):
        command = [self._program, "serve", "--no-browser", "--no-update-check"]
        quiet = {"AGENTSVIEW_TELEMETRY_ENABLED": "0", "AGENTSVIEW_DISABLE_UPDATE_CHECK": "1"}
        return Server(command, self.home, self.port, **quiet)

    def wait_for_first_list(self, server):
        return server.wait_until(self.list_route(), lambda answer: answer["sessions"])

    def wait_for_index(self, server):
        server.wait_until("/api/v1/sync/status", lambda status: status["last_sync"], every=0.5)
        # Its `startup_pending` never ends if it keeps retrying a file, as it does on real sessions.
        while server.get_json("/api/v1/sync/status")["startup_pending"] and not server.is_idle():
            pass

    def list_route(self):
        return "/api/v1/sessions?limit=50"

    def events_route(self, session, limit):
        return f"/api/v1/sessions/{session}/messages?direction=desc&limit={limit}"

    def search_route(self, word):
        return f"/api/v1/search?q={word}&limit=20"

    def tab(self, session):
        return Tab(f"/api/v1/sessions/{session}/watch", "session_updated", self.events_route(session, limit=50))
