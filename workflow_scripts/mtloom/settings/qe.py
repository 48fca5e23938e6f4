"""Settings of quality estimation."""

from typing import Literal, Self

from pydantic import (
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveInt,
    model_validator,
)

from mtloom.settings.base import Declarations, Section
from mtloom.settings.engines import OutsideEngine, require_fit
from mtloom.settings.nmt import Architecture, NmtTraining, Search
from mtloom.settings.training import Schedule, Share

GoodLabels = Literal["auto", "low", "high"]
PredictorKind = Literal["xlmr", "encdec", "joint"]
# The folder of pre-trained weights that each kind starts from, in a model folder's `predictors`.
BASES: dict[str, str] = {"xlmr": "xlmr", "encdec": "encdec", "joint": "xlmr"}


class QeTraining(Schedule):
    """One stage of training on rows. With 0 updates the stage is left out."""

    batch_size: PositiveInt
    """Rows in a batch."""


class XlmrSettings(Section):
    """The XLM-R predictor."""

    layers: PositiveInt | None
    """Use only this many of the lowest layers; null for all."""
    frozen_layers: NonNegativeInt | None
    """The embeddings and this many layers never train, and run once per text; null trains all."""
    adaptation: QeTraining
    """Masked-LM training on the training sources and translations."""
    fine_tuning: QeTraining
    """The second stage, which trains predictor and estimator together."""


class EncDecSettings(Section):
    """The Enc-Dec predictor, which is also our own pseudo-PE engine."""

    architecture: Architecture
    """The translation model."""
    pre_training: NmtTraining
    """Its training on parallel text, in BPE pieces."""
    fine_tuning: QeTraining
    """The second stage, which trains predictor and estimator together."""


class EstimatorSettings(Section):
    """The two fully connected layers on top of either predictor."""

    hidden: PositiveInt
    """The size of the first layer."""
    dropout: Share
    """Dropout on the input of each layer."""
    training: QeTraining
    """The first stage, on the frozen predictor's vectors."""


class JointSettings(Section):
    """The `best` row's joint model: XLM-R reading source and translation as one sequence."""

    frozen_layers: NonNegativeInt | None
    """As in `xlmr`, whose `layers` and `adaptation` it shares."""
    word_weight: NonNegativeFloat
    """The weight of the loss on words, where rows have tags or post-edits; 0 leaves it out."""
    seeds: PositiveInt
    """Joint models, which differ by seed."""
    share: float = Field(ge=0, le=1)
    """Their least share of the models' weight in `best`. With 1, no other row is built for it."""
    training: QeTraining
    """Its one stage."""


class PseudoPe(OutsideEngine):
    """Where pseudo post-edits come from."""

    engine: Literal["auto", "data", "nmt", "transformers", "http"]
    """`auto` is `data` if the training set has them, else `nmt`, our own model."""
    search: Search
    """Decoding, for `nmt` and `transformers`."""

    @model_validator(mode="after")
    def _engine_is_named(self) -> Self:
        if self.engine not in ("transformers", "http") and (self.model or self.url):
            raise ValueError("`model` and `url` need `engine: transformers` or `engine: http`")
        require_fit(self, self.engine)
        return self


class Qe(Section):
    """The quality estimation table."""

    encoder: str
    """XLM-R or another model of its architecture: a hub name or a folder."""
    hter_unit: Literal["auto", "word", "char"]
    """The unit of computed labels. `auto` is `word` if the language has spaces, else `char`."""
    good_labels: GoodLabels = "auto"
    """Which end of the labels' scale is good. `auto` uses post-edits, or the distribution."""
    folds: int = Field(ge=2)
    """Parts of train + dev for bagging. The ensemble has this many runs of each predictor."""
    keep_shared_sources: bool = False
    """Train on other translations of a source that is scored, as some campaigns' splits intend."""
    seeds: PositiveInt
    """Runs that differ only by seed, in every row and fold."""
    best_checkpoints: PositiveInt
    """Checkpoints of each run that become members."""
    translation_model: str
    """The row of `nmt.rows` that is the Enc-Dec predictor and our own pseudo-PE engine."""
    rows: Declarations = Field(default_factory=dict)
    """[Rows of your own](recipes.md), and changes to the recipes' rows."""
    corpora: Declarations = Field(default_factory=dict)
    """[Further training rows](recipes.md) for them."""
    xlmr: XlmrSettings
    encdec: EncDecSettings
    estimator: EstimatorSettings
    pseudo_pe: PseudoPe
    best: JointSettings

    @model_validator(mode="after")
    def _something_trains(self) -> Self:
        second = (self.xlmr.fine_tuning.updates, self.encdec.fine_tuning.updates)
        if not self.estimator.training.updates and not all(second):
            raise ValueError("estimator.training and fine_tuning cannot both have 0 updates")
        if not self.best.training.updates:
            raise ValueError("best.training needs updates")
        return self

    @model_validator(mode="after")
    def _frozen_layers_exist(self) -> Self:
        if self.xlmr.layers and (self.xlmr.frozen_layers or 0) > self.xlmr.layers:
            raise ValueError(f"xlmr freezes {self.xlmr.frozen_layers} layers of {self.xlmr.layers}")
        return self
