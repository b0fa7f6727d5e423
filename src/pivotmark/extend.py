"""All that a scheme of your own needs (docs/reference/own-scheme.md)."""

from pivotmark.randomness.steps import Steps, context_identity, pair_identity
from pivotmark.schemes import load_scheme, register
from pivotmark.schemes.greenlist import GreenList
from pivotmark.schemes.gumbel import Gumbel
from pivotmark.schemes.scheme import Scheme, Step
from pivotmark.schemes.selector import Draft, Selector
from pivotmark.settings import choice, integer, number
from pivotmark.stats.evidence import Evidence, Score
from pivotmark.stats.laws import Binomial, Gamma
from pivotmark.stats.marked import MarkedLaw
from pivotmark.units.batch import TokenBatch

__all__ = [
    "Binomial",
    "Draft",
    "Evidence",
    "Gamma",
    "GreenList",
    "Gumbel",
    "MarkedLaw",
    "Scheme",
    "Score",
    "Selector",
    "Step",
    "Steps",
    "TokenBatch",
    "choice",
    "context_identity",
    "integer",
    "load_scheme",
    "number",
    "pair_identity",
    "register",
]
