import hashlib
import json
from typing import Any

_CANONICAL = json.JSONEncoder(sort_keys=True, default=str, check_circular=False)


def hash64(*parts: Any) -> int:
    """A signed 64-bit hash. It only tells apart the events of one conversation or one owner."""
    encoded = _CANONICAL.encode(parts).encode()
    return int.from_bytes(hashlib.blake2b(encoded, digest_size=8).digest(), signed=True)


def fingerprint(text: str) -> int:
    """The same for texts that differ only in case and spacing."""
    return hash64(" ".join(text.casefold().split()))
