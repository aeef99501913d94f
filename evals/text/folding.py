"""One spelling for texts that differ only in case, accents, width or spacing."""

import re
import unicodedata

_ACCENTS = re.compile("[\u0300-\u036f\u00ad\u200b\ufeff]")
_PLAIN = str.maketrans("‘’ʼ“”‐‑–—øłđı", "'''\"\"----oldi")


def fold(text: str) -> str:
    if not text.isascii():
        bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold())
        text = unicodedata.normalize("NFC", bare).translate(_PLAIN)
    return " ".join(text.lower().split())
