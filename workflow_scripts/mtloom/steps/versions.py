"""The versions of the libraries that can change a step's result."""

import platform
from collections.abc import Container
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version

# Each distribution, and the module whose use shows that a step needs it.
LIBRARIES = {
    "torch": "torch",
    "transformers": "transformers",
    "tokenizers": "tokenizers",
    "sacrebleu": "sacrebleu",
    "subword-nmt": "subword_nmt",
    "thulac": "numba",  # only its models are read, by the one module that uses numba
    "opencc": "opencc",
    "regex": "regex",
    "langcodes": "langcodes",
    "numpy": "numpy",
}


def versions_of(modules: Container[str]) -> list[str]:
    """Such as `torch 2.16.0`, for a step that uses `modules`."""
    found = [f"Python {platform.python_version()}"]
    for name in ("mtloom", *(name for name, module in LIBRARIES.items() if module in modules)):
        with suppress(PackageNotFoundError):
            found.append(f"{name} {version(name)}")
    return found
