"""The models, corpora and rows of a translation graph."""

from dataclasses import dataclass, field

from mtloom.recipes.book import Definition
from mtloom.recipes.nodes import Row, Translating
from mtloom.recipes.schema import NmtRowKeys
from mtloom.recipes.vocabularies import Names, Texts
from mtloom.settings.engines import OutsideEngine
from mtloom.settings.nmt import Architecture, NmtTraining, Search

Declaration = Definition[NmtRowKeys]


@dataclass(frozen=True, kw_only=True)
class Model:
    """One network. Of this class itself are the members of a user's model folder."""

    path: str
    architecture: Architecture
    vocabularies: Names
    reverse: bool
    member: int = 0
    """Its place in the folder."""


@dataclass(frozen=True)
class Pairing:
    """A corpus: a text for each side of the pair."""

    texts: Names
    behind: Texts
    """For each side, the texts that hold all that it can hold."""
    made: str | None = None
    """The side that an engine wrote."""
    translators: list[Translating] = field(default_factory=list)
    """They share the lines."""
    teachers: list[Model] = field(default_factory=list)


@dataclass(frozen=True)
class Sieve:
    """The best share of a corpus's pairs, or of the lines of one side. One thing rates them."""

    texts: Names
    keep: float
    models: dict[str, list[str]] = field(default_factory=dict)
    """The folders of translation models, as `forward` and `backward`."""
    judge: str | None = None
    near: str | None = None


@dataclass(frozen=True, kw_only=True)
class Learner:
    """Any model that is trained here."""

    reverse: bool
    name: str
    row: str
    training: NmtTraining
    corpora: list[Pairing]
    upsample: int | None
    seed: int

    def role(self, corpus: Pairing) -> str:
        """Whether this model reads what an engine wrote, or learns to write it."""
        if not corpus.made:
            return "real"
        return "back" if (corpus.made == "source") != self.reverse else "distilled"


@dataclass(frozen=True, kw_only=True)
class Trained(Model, Learner):
    keep_last: int
    parent: Model | None


@dataclass(frozen=True, kw_only=True)
class Tuned(Learner):
    """A transformers model that is fine-tuned."""

    path: str
    parent: Tuned | str
    """An earlier one, or the path of the model as it was fetched."""
    told: OutsideEngine
    """The pretrained model's name, with its `prefix` and `languages`."""


@dataclass(frozen=True, kw_only=True)
class Averaged(Model):
    of: Trained


@dataclass(frozen=True)
class WithPairs:
    """A model folder that also keeps the real pairs."""

    plain: str
    vocabularies: Names
    reverse: bool


@dataclass(frozen=True)
class Members:
    """One run of a row."""

    models: list[Model]
    numbered: bool = False
    together: bool = False
    """Whether the row is their ensemble. Otherwise it is the first."""

    @property
    def scored(self) -> list[Model]:
        return self.models if self.together else self.models[:1]


@dataclass(frozen=True, kw_only=True)
class NmtRow(Row):
    runs: list[Members] = field(default_factory=list)
    folders: list[str] = field(default_factory=list)
    """The model of each run."""
    searched: list[str] = field(default_factory=list)
    """The same, with the training pairs if any of its searches follows fuzzy matches."""
    searches: list[Search] = field(default_factory=list)
    """Of several, the best on dev is used."""
    judge: str | None = None
    outside: Translating | None = None
    tuned: list[Tuned] = field(default_factory=list)
    """For each run, where the engine is a transformers model that is fine-tuned here."""
    reverse: bool | None = None
    """None if it translates either way."""

    @property
    def search(self) -> Search | None:
        """None if dev decides."""
        return None if self.searches[1:] else self.searches[0]
