"""The two byte recipes that pairing, sealing and signing share."""

from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF


def join(*parts: bytes) -> bytes:
    """Each part after its length, as in RFC 9382's transcript, so that no two lists give the same bytes."""
    return b"".join(len(part).to_bytes(8, "little") + part for part in parts)


def derive(secret: bytes, info: str) -> bytes:
    return HKDF(SHA256(), length=32, salt=None, info=info.encode()).derive(secret)
