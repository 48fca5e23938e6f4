"""From raw text to quality estimation and translation systems.

The names below are the Python API. Each loads torch only when it is first used.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from mtloom.errors import UserError

if TYPE_CHECKING:
    from mtloom.engines.translator import Likelihood, Translator
    from mtloom.lines.hypotheses import Hypothesis
    from mtloom.qe.quality_estimator import Estimate, QualityEstimator
    from mtloom.settings.nmt import Search

__all__ = [
    "Estimate",
    "Hypothesis",
    "Likelihood",
    "QualityEstimator",
    "Search",
    "Translator",
    "UserError",
]

_MODULES = {
    "Estimate": "qe.quality_estimator",
    "Hypothesis": "lines.hypotheses",
    "Likelihood": "engines.translator",
    "QualityEstimator": "qe.quality_estimator",
    "Search": "settings.nmt",
    "Translator": "engines.translator",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'mtloom' has no attribute {name!r}")
    return getattr(import_module(f"mtloom.{_MODULES[name]}"), name)
