"""The values that the index stores whole, as MessagePack, and that several of its modules read."""

import msgspec

from watchfloor.model.sessions import Summary

encode = msgspec.msgpack.Encoder().encode
decode_summary = msgspec.msgpack.Decoder(Summary).decode
