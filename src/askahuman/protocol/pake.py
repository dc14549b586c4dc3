"""SPAKE2-edwards25519-SHA256-HKDF-HMAC of RFC 9382.

The `spake2` package does the arithmetic. Its own M, N and transcript predate the RFC, so they are replaced.
"""

import copy
import hashlib
import hmac
import os
from collections.abc import Callable

import spake2
from attrs import field, frozen
from nacl.bindings import crypto_core_ed25519_is_valid_point
from spake2.ed25519_basic import Element, decodepoint, xform_affine_to_extended
from spake2.parameters.ed25519 import ParamsEd25519

from askahuman.protocol.frames import Side
from askahuman.protocol.hashing import derive, join

_COFACTOR = 8


def _trusted_point(encoded: bytes) -> Element:
    return Element(xform_affine_to_extended(decodepoint(encoded)))


_PARAMS = copy.copy(ParamsEd25519)
_PARAMS.M = _trusted_point(bytes.fromhex("d048032c6ea0b6d697ddc2e86bda85a33adac920f1bf18e1b0c6d166a5cecdaf"))
_PARAMS.N = _trusted_point(bytes.fromhex("d3bfb518f44f3430f29d0c92af503865a1ed3281dc69b35dd868ba85f886c4ab"))


class BadShare(ValueError):
    """Not a point of the prime-order subgroup, or the identity, or our own share sent back."""


@frozen
class Schedule:
    """RFC 9382, section 4: the shared secret, and each side's proof that it has it."""

    secret: bytes = field(repr=False)
    confirm_a: bytes
    confirm_b: bytes

    @classmethod
    def of(cls, transcript: bytes) -> "Schedule":
        digest = hashlib.sha256(transcript).digest()
        keys = derive(digest[16:], "ConfirmationKeys")
        confirm_a, confirm_b = (hmac.digest(key, transcript, "sha256") for key in (keys[:16], keys[16:]))
        return cls(digest[:16], confirm_a, confirm_b)


class Exchange:
    """One side of one exchange. The agent is the RFC's A."""

    def __init__(self, side: Side, password: bytes, entropy: Callable[[int], bytes] = os.urandom) -> None:
        role, self._their_tag = (spake2.SPAKE2_A, b"B") if side == "agent" else (spake2.SPAKE2_B, b"A")
        self._spake = role(password, b"agent", b"phone", params=_PARAMS, entropy_f=entropy)
        self._spake._finalize = self._transcript
        self.share: bytes = self._spake.start()[1:]  # The package leads with a side byte; the RFC has none.

    def finish(self, share: bytes) -> Schedule:
        # libsodium also refuses the non-canonical encodings, which the package lets through.
        if len(share) != 32 or share == self.share or not crypto_core_ed25519_is_valid_point(share):
            raise BadShare
        return Schedule.of(self._spake.finish(self._their_tag + share))

    def _transcript(self, point: bytes) -> bytes:
        spake = self._spake
        k = _trusted_point(point).scalarmult(_COFACTOR).to_bytes()
        return join(spake.idA, spake.idB, spake.X_msg(), spake.Y_msg(), k, spake.pw_scalar.to_bytes(32, "big"))
