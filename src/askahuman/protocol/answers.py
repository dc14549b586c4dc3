"""When an answer counts: signed by the pinned key, over this pairing and this very question, and fitting it."""

import hashlib

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.asymmetric.utils import encode_dss_signature
from cryptography.hazmat.primitives.hashes import SHA256

from askahuman.protocol import limits
from askahuman.protocol.hashing import join
from askahuman.protocol.messages import Answer, Question


def public_key(encoded: bytes) -> ec.EllipticCurvePublicKey:
    """Raises ValueError for anything but a point of P-256."""
    return ec.EllipticCurvePublicKey.from_encoded_point(ec.SECP256R1(), encoded)


def signed_bytes(mailbox: str, question_id: str, shown: bytes, verdict: str, value: str, note: str) -> bytes:
    """`shown` is the question's JSON, exactly as it was sealed."""
    head = (b"askahuman/1/answer", mailbox.encode(), question_id.encode(), hashlib.sha256(shown).digest())
    return join(*head, verdict.encode(), value.encode(), note.encode())


def is_signed(answer: Answer, key: bytes, mailbox: str, question_id: str, shown: bytes) -> bool:
    if len(answer.signature) != 64:
        return False
    signature = encode_dss_signature(int.from_bytes(answer.signature[:32]), int.from_bytes(answer.signature[32:]))
    signed = signed_bytes(mailbox, question_id, shown, answer.verdict, answer.value, answer.note)
    try:
        public_key(key).verify(signature, signed, ec.ECDSA(SHA256()))
    except InvalidSignature:
        return False
    return True


def fits(answer: Answer, question: Question) -> bool:
    if len(answer.note) > limits.NOTE:
        return False
    match answer.verdict:
        case "decline":
            return not answer.value
        case "approve":
            return question.kind == "yesno" and not answer.value
        case "choice":
            return question.kind == "choice" and answer.value in question.options
        case "text":
            return question.kind == "text" and 0 < len(answer.value) <= question.max_len
