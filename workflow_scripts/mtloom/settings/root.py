"""All settings together."""

import codecs
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, field_validator

from mtloom.settings.base import Section
from mtloom.settings.nmt import Nmt, Text
from mtloom.settings.qe import Qe
from mtloom.settings.training import Compute, Precision


class Submission(Section):
    """What campaign files say about their maker."""

    site: str
    """The team's name."""
    description: str
    """The system's description. CCMT wants 60 bytes or more."""


def _as_list(names: Any) -> Any:
    return [] if names is None else names if isinstance(names, list | tuple) else [names]


Names = Annotated[tuple[str, ...], BeforeValidator(_as_list)]


class Columns(Section):
    """Each is a name, or a list of names of which the first that a table has is used. In a table \
without a header, it is a column's number, from 1."""

    source: Names = ()
    """In parallel text, the first language of the folder's name."""
    target: Names = ()
    """In parallel text, the second language."""
    src: Names = ()
    """In QE data, the source."""
    mt: Names = ()
    """The machine translation."""
    pe: Names = ()
    """The post-edit."""
    label: Names = ()
    """The label, such as `mean` in a table that also has `z_mean`."""
    group: Names = ()
    """Rows with the same value stay together, such as a document's id."""


class Settings(Section):
    data: str
    """`sample`, `mlqe-pe`, `wmt20-qe`, or a data folder."""
    preset: Literal["sample", "small", "paper"]
    """The sizes. Unset, it is `sample` for the sample data and `paper` for any other."""
    seed: int = Field(ge=0, lt=2**32)
    """All random choices come from this number."""
    encoding: str
    """The encoding of the data folder's text."""
    columns: Columns = Columns()
    """Which columns of the data folder's tables to read, if mtloom does not find them."""
    precision: Precision
    """`auto` is the half precision that the hardware has natively, else `fp32`."""
    keep_after_code_change: bool
    """Keep results that other code made, for an upgrade in the middle of a campaign."""
    mlqe_pe_url: str | None
    """A mirror for `mlqe-pe` or `wmt20-qe`, as an address or a folder; null is the original."""
    text: Text
    nmt: Nmt
    qe: Qe
    compute: Compute
    submission: Submission

    @field_validator("encoding")
    @classmethod
    def _encoding_exists(cls, name: str) -> str:
        try:
            return codecs.lookup(name).name
        except LookupError:
            raise ValueError(f"no encoding is called {name}") from None
