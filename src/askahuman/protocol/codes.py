"""Pairing codes. The relay sees the left half, the nameplate; the right half never leaves the two ends."""

import secrets
import unicodedata

from attrs import field, frozen

ALPHABET = "23456789ABCDEFGHJKMNPQRSTUVWXYZ"
HALF = 5


@frozen
class Code:
    nameplate: str
    secret: str = field(repr=False)

    @classmethod
    def draw(cls) -> "Code":
        return cls.parse("".join(secrets.choice(ALPHABET) for _ in range(2 * HALF)))

    @classmethod
    def parse(cls, typed: str) -> "Code":
        symbols = "".join(c for c in typed.upper() if not _separates(c))
        if len(symbols) != 2 * HALF or not set(symbols) <= set(ALPHABET):
            raise ValueError("A code is ten letters and digits, with no 0, 1, I, L or O.")
        return cls(symbols[:HALF], symbols[HALF:])

    @property
    def shown(self) -> str:
        return f"{self.nameplate}-{self.secret}"

    @property
    def password(self) -> bytes:
        return (self.nameplate + self.secret).encode()


def _separates(character: str) -> bool:
    return character.isspace() or character == "\N{MINUS SIGN}" or unicodedata.category(character) == "Pd"
