"""All judgement of language. `reader` is the interface, and `rules` and `model` stand behind it."""
