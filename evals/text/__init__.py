"""Reading English and Chinese without a model: words, numbers, dates, names and negation."""

from evals.text.abstention import abstains
from evals.text.duplicates import gist, same
from evals.text.folding import fold
from evals.text.phrases import contains, mentions
from evals.text.splitting import terms
from evals.text.term import Kind, Term

__all__ = ["Kind", "Term", "abstains", "contains", "fold", "gist", "mentions", "same", "terms"]
