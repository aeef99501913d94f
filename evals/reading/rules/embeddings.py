"""Local embeddings, from the `semantic` extra, for memories that share no word with the fact."""

import threading
import time
from collections.abc import Sequence
from functools import lru_cache
from importlib.util import find_spec
from typing import Any

MODEL = "Xenova/all-MiniLM-L6-v2"
_RETRY_SECONDS = 600
_CACHED_TEXTS = 50_000


class Unavailable(Exception):
    """Says why, and what to do."""


class Embedder:
    def __init__(self, model: str) -> None:
        import huggingface_hub
        import onnxruntime
        import tokenizers

        def fetch(name: str) -> str:
            cached = huggingface_hub.try_to_load_from_cache(model, name)
            return cached if isinstance(cached, str) else str(huggingface_hub.hf_hub_download(model, name))

        self._tokenizer = tokenizers.Tokenizer.from_file(fetch("tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(128)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # The web process and other jobs share these cores.
        self._session = onnxruntime.InferenceSession(fetch("onnx/model.onnx"), options)
        self._vector = lru_cache(maxsize=_CACHED_TEXTS)(self._embed)

    def similarity(self, fact: str, texts: Sequence[str]) -> list[float]:
        """Cosines. The model reads only English, and finds any two Chinese sentences alike."""
        return [
            float(self._vector(fact[:1000]) @ self._vector(text[:1000])) if _is_latin(fact + text) else 0.0
            for text in texts
        ]

    def _embed(self, text: str) -> Any:
        tokens = self._tokenizer.encode(text)
        inputs = {
            "input_ids": [tokens.ids],
            "attention_mask": [tokens.attention_mask],
            "token_type_ids": [tokens.type_ids],
        }
        mean = self._session.run(None, inputs)[0][0].mean(axis=0)
        return mean / (mean @ mean) ** 0.5


def _is_latin(text: str) -> bool:
    return text.isascii() or not any(letter.isalpha() and letter > "\u024f" for letter in text)


def is_installed() -> bool:
    return all(map(find_spec, ("huggingface_hub", "onnxruntime", "tokenizers")))


_LOADING = threading.Lock()


def load_embedder() -> Embedder:
    if not is_installed():
        raise Unavailable("Paraphrases were not matched: install badcase with its [semantic] extra.")
    with _LOADING:
        loaded = _load(MODEL)
        if not isinstance(loaded, Embedder) and time.monotonic() - loaded[1] > _RETRY_SECONDS:
            _load.cache_clear()
            loaded = _load(MODEL)
    if isinstance(loaded, Embedder):
        return loaded
    raise Unavailable(loaded[0])


@lru_cache(maxsize=1)
def _load(model: str) -> Embedder | tuple[str, float]:
    """A failure is remembered with its time, so that each case does not wait for the network again."""
    try:
        return Embedder(model)
    except Exception as error:  # Three libraries and a download, with no common base for their errors.
        message = (
            f"Paraphrases were not matched: the model {model} could not be loaded ({type(error).__name__})."
            " Check that this machine can reach Hugging Face, or turn the setting off."
        )
        return message, time.monotonic()
