import re

_WIDE_CHARACTER = re.compile("[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]")
_CHARACTERS_A_TOKEN = 4


def estimate_tokens(text: str) -> float:
    """With no tokenizer: a token for each Chinese, Japanese or Korean character, or for four others."""
    narrow, wide = _WIDE_CHARACTER.subn("", text)
    return wide + len(narrow) / _CHARACTERS_A_TOKEN
