"""A session and its subagents as the debt rules and the closure verdict see them."""

from collections.abc import Sequence

from watchfloor.model.sessions import Summary
from watchfloor.rules.commands.findings import CHECKS
from watchfloor.rules.session.checks import Check
from watchfloor.rules.session.work import JudgedClaim, Work
from watchfloor.rules.verdicts.claims import Subagent, rejudge, with_subagents


class SessionWork:
    """What a session that the user started has done, by itself and through its subagents."""

    def __init__(
        self, summary: Summary, own: Work, subagents: Sequence[Subagent], first_own_position: int, *, died: bool
    ) -> None:
        subagents = [subagent for subagent in subagents if not own.was_taken_back(subagent.started_at)]
        self.summary = summary
        self.own = own
        """The session's work without its subagents'."""
        self.joined = with_subagents(own, subagents) if subagents else own
        """Its work and theirs as one."""
        self.first_own_position = first_own_position
        """In a fork, what lies before this position was copied from the original, and counts there."""
        self.at_rest = died or summary.phase not in ("working", "waiting")
        """No turn is under way. During a turn, only what earlier turns left is debt."""
        self.checks = [check for check in self.joined.checks if check.kind in CHECKS and not check.stashed]
        """The test runs, builds, lints and type checks that are remembered, oldest first."""
        own_claims = [claim for claim in own.claims.values() if claim.at.position >= first_own_position]
        self.claims = [rejudge(claim, subagents) for claim in own_claims]
        """The latest claim of each kind."""

    def unsettled_claims(self) -> list[JudgedClaim]:
        """The claims that no later pass has made good."""
        return [claim for claim in self.claims if not self._passed_since(claim)]

    def may_be_mended(self, failure: Check) -> bool:
        """Whether the code was changed and the check repeated, with a result that the record hides.

        `go vet | grep -v warning` prints nothing when it passes, and so would not show that it had.
        """
        for rerun in self.checks:
            if rerun.kind != failure.kind or rerun.outcome != "unknown" or rerun.checked_nothing:
                continue
            if not rerun.covers(failure):
                continue
            edits = self.joined.edits.files.values()
            if rerun.started > failure.started and any(edited.at > failure.started for edited in edits):
                return True
        return False

    def edited_source(self) -> bool:
        """Whether a subagent, or the session in its own history, changed any source."""
        for path, edited in self.joined.edits.files.items():
            by_subagent = path not in self.own.edits.files
            if by_subagent or edited.at.moment.position >= self.first_own_position:
                return True
        return False

    def _passed_since(self, claim: JudgedClaim) -> bool:
        for check in self.joined.checks:
            if check.kind in claim.said.about and check.outcome == "passed" and check.at > claim.at:
                return True
        return False
