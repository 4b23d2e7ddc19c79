"""What a session's page works out from its debt."""

from collections.abc import Sequence

from watchfloor.model.evidence import Closure, Debt


def other_reasons(closure: Closure | None, debts: Sequence[Debt]) -> list[str]:
    """A closure's reasons, each once, without those that only repeat an item of debt."""
    if closure is None:
        return []
    owed = {debt.detail for debt in debts}
    return [reason for reason in dict.fromkeys(closure.why) if reason not in owed]


def owed_positions(debts: Sequence[Debt]) -> set[int]:
    """The rows that there is still something to do about."""
    return {debt.position for debt in debts if not debt.superseded_by}
