"""The predictors, features, runs and rows of a quality estimation graph."""

from dataclasses import dataclass, field

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveInt

from mtloom.recipes.book import Definition
from mtloom.recipes.nmt_nodes import Model
from mtloom.recipes.nodes import Row
from mtloom.recipes.schema import QeRowKeys
from mtloom.settings.base import Section
from mtloom.settings.qe import EstimatorSettings, PredictorKind, QeTraining
from mtloom.settings.training import Share

Declaration = Definition[QeRowKeys]
Pool = tuple[str, ...]  # the splits that a run chooses its rows from: train, dev, then any more


class Design(Section):
    """A QE row's `architecture`. Each kind of predictor has some of these keys."""

    kind: PredictorKind
    encoder: str = ""
    layers: PositiveInt | None = None
    frozen_layers: NonNegativeInt | None = None
    adaptation: QeTraining | None = None
    hidden: PositiveInt = 1
    dropout: Share = 0
    word_weight: NonNegativeFloat = 0
    share: float = Field(default=0, ge=0, le=1)


@dataclass(frozen=True)
class Encoder:
    model: str
    layers: int | None


@dataclass(frozen=True)
class Adaptation:
    encoder: str
    frozen_layers: int | None
    training: QeTraining
    split: str


@dataclass(frozen=True)
class Base:
    """A predictor before any QE training."""

    kind: PredictorKind
    path: str
    frozen_layers: int | None
    origin: Model | Adaptation | None = field(default=None, compare=False)
    encoder: Encoder | None = field(default=None, compare=False)


@dataclass(frozen=True)
class Features:
    base: Base
    pool: Pool
    engine: str | None
    """Of the pseudo post-edits, if these are their features."""
    pooled: bool


@dataclass(frozen=True)
class Folds:
    pool: Pool
    count: int | None
    parent: str | None = None


@dataclass(frozen=True, kw_only=True)
class Run:
    system: str
    fold: int
    repeat: int
    base: Base
    pool: Pool
    features: list[str]
    folds: str
    estimator: EstimatorSettings | None
    word_weight: float
    training: QeTraining
    seed: int
    average: int = 1
    engine: str | None = None
    parent: Run | str | None = None
    """A run, or the path of a user's model."""
    parent_member: int = 0

    @property
    def wildcards(self) -> dict[str, object]:
        return {
            "system": self.system,
            "kind": self.base.kind,
            "fold": self.fold,
            "repeat": self.repeat,
        }


@dataclass(frozen=True, kw_only=True)
class QeRow(Row):
    runs: list[list[Run]] = field(default_factory=list)
    """For each seed, its own runs."""
    engine: str | None = None
    beside: list[QeRow] | None = None
    """For a row that is chosen on dev, the rows that it may draw on."""
    own_share: float = 0
    folds: str = ""
    """The plan that says which members may score each dev row."""
    bagged: bool = False
