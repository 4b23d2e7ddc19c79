"""How the two sides of superseded debt are stored: what an item needs, and a run that passed.

Agents run the same few checks over and over. Stored without their times and results, all the runs of one check are
equal bytes, so a need is held against each check once, however often that was run.
"""

import msgspec
from msgspec.structs import replace

from watchfloor.index.store.blobs import encode
from watchfloor.rules.session.checks import Check
from watchfloor.rules.session.moments import NEVER, StepMoment
from watchfloor.rules.session.needs import Need

decode_run = msgspec.msgpack.Decoder(Check).decode
decode_need = msgspec.msgpack.Decoder(Need).decode


def encode_run(check: Check) -> bytes:
    return encode(_without_occasion(check))


def encode_need(need: Need | None) -> bytes | None:
    if need is None:
        return None
    if need.failure:
        need = replace(need, failure=_without_occasion(need.failure))
    return encode(need)


def _without_occasion(check: Check) -> Check:
    """Its `host` stays, because that tells whether two runs are of the same task."""
    return replace(
        check, started=StepMoment(NEVER), shown=0, subagent="", owed=False, detail="", failure=None, subject=""
    )
