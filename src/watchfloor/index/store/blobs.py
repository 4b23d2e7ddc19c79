"""The values that the index stores whole, as MessagePack, and that several of its modules read."""

import msgspec

from watchfloor.model.sessions import Summary
from watchfloor.rules.session.fold import Fold
from watchfloor.rules.session.ledger_fold import LedgerFold

AnyFold = Fold | LedgerFold
encode = msgspec.msgpack.Encoder().encode
decode_fold = msgspec.msgpack.Decoder(AnyFold).decode
decode_summary = msgspec.msgpack.Decoder(Summary).decode
