"""What a console knows of the team's other machines right now. This module alone can be imported without psycopg."""

from typing import Protocol

from watchfloor.model.answers import Machine
from watchfloor.model.audit import Report
from watchfloor.model.cards import Card


class Machines(Protocol):
    """Only `fetch` waits for the network. The rest answers from what was last heard."""

    @property
    def asked(self) -> bool:
        """The first fetch has ended, well or badly."""

    @property
    def error(self) -> str | None:
        """Why the team database cannot be used, while that is so."""

    def fetch(self) -> None:
        """Ask for all machines now."""

    def follow(self) -> None:
        """Keep current in the background from now on."""

    def close(self) -> None: ...

    def machines(self) -> list[Machine]: ...

    def cards(self) -> tuple[list[Card], list[str]]:
        """Their cards, and warnings about those."""

    def add_own_audits(self, report: Report) -> None:
        """Put each machine's last audit of itself into a report. No other machine can check its cards."""


class NoMachines:
    """The `Machines` of a console that has no team."""

    asked = True
    error = None

    def fetch(self) -> None:
        pass

    def follow(self) -> None:
        pass

    def close(self) -> None:
        pass

    def machines(self) -> list[Machine]:
        return []

    def cards(self) -> tuple[list[Card], list[str]]:
        return [], []

    def add_own_audits(self, report: Report) -> None:
        pass
