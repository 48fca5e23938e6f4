"""Settings of text preparation and translation."""

from typing import Literal, Self

from pydantic import (
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveInt,
    field_validator,
    model_validator,
)

from mtloom.errors import UserError
from mtloom.settings.base import Declarations, Section
from mtloom.settings.training import Schedule, Share
from mtloom.text.languages import by_code
from mtloom.text.units import Unit


class Text(Section):
    """Cleaning and segmenting."""

    max_characters: PositiveInt
    """Longer training lines are dropped."""
    max_ratio: float = Field(gt=1)
    """Training pairs whose sides differ more in length are dropped."""
    units: dict[str, Unit]
    """Each language's unit in the translation table. Other languages get `bpe`."""
    merges: NonNegativeInt | None
    """BPE merges for each vocabulary. Null is 11 times the root of its words, up to 32,000."""
    max_vocabulary: int = Field(ge=16)
    """The most pieces in one side's vocabulary."""

    @field_validator("units")
    @classmethod
    def _by_code(cls, units: dict[str, Unit]) -> dict[str, Unit]:
        try:
            units = by_code(units)
        except UserError as error:
            raise ValueError(str(error)) from None
        if any(unit == "syllable" and lang != "ug" for lang, unit in units.items()):
            raise ValueError("only `ug` has the unit `syllable`")
        return units


class Architecture(Section):
    """An encoder and a decoder, as fairseq's `transformer` or `lightconv`."""

    encoder_layers: PositiveInt
    """Layers of the encoder."""
    decoder_layers: PositiveInt
    """Layers of the decoder."""
    width: PositiveInt
    """The size of embeddings and states."""
    feed_forward: PositiveInt
    """The inner size of the feed-forward blocks."""
    heads: PositiveInt
    """Heads of attention and convolution."""
    kernels: tuple[PositiveInt, ...] = ()
    """DynamicConv's kernels from the lowest layer up, the last repeated. Empty is attention."""
    glu: bool = True
    """Gate the input of each convolution."""
    pre_norm: bool
    """Normalise before each block, not after it. Deep models need this."""
    tied_output: bool = True
    """Share the target embeddings with the output layer."""
    shared_embeddings: bool = False
    """One vocabulary and one embedding table for both sides."""
    dropout: Share
    """Dropout on embeddings and on each block's output."""
    attention_dropout: Share = 0
    """Dropout on attention weights and kernels."""
    input_dropout: Share = 0
    """Dropout on the input of each convolution."""

    @model_validator(mode="after")
    def _heads_divide_width(self) -> Self:
        if self.width % self.heads or self.width % 2:
            raise ValueError(f"width {self.width} must be even and a multiple of the heads")
        if self.shared_embeddings and not self.tied_output:
            raise ValueError("`shared_embeddings` needs `tied_output`")
        return self


class NmtTraining(Schedule):
    """One stage of training a translation model. Dev BLEU chooses its best checkpoint."""

    updates: PositiveInt
    """The most updates to make."""
    batch_tokens: PositiveInt
    """Tokens in a batch, counting the longer side and its padding."""
    label_smoothing: Share
    """The probability spread over the whole vocabulary."""
    max_length: int = Field(ge=8, le=1024)
    """Pairs with more pieces on a side are left out, and longer input is translated in parts."""


class Search(Section):
    """How a translation is found."""

    beam: int = Field(default=5, ge=1, le=64)
    """Hypotheses kept for each sentence."""
    length_penalty: NonNegativeFloat = 1
    """A finished hypothesis scores its log probability over its length to this power."""
    sample_from: PositiveInt | None = None
    """Draw each piece from this many likeliest ones, with no beam; null searches."""
    mbr: bool = False
    """Of `beam` hypotheses or draws, take the one with the best mean chrF against all of them."""
    match_weight: float = Field(default=0, ge=0, le=10)
    """How strongly to follow [similar training pairs](translation.md#fuzzy-matches); 1 is usual."""


class Nmt(Section):
    """The translation table. A stage takes from `training` whatever it does not set."""

    engine: Literal["mtloom", "fairseq"]
    """What trains every translation model, the Enc-Dec predictor included."""
    transformer: Architecture
    """The `transformer` row, the reverse models and the Transformer members."""
    dynconv: Architecture
    """The `dynconv` row and the DynamicConv members."""
    members: tuple[Literal["transformer", "dynconv"], ...] = Field(min_length=1)
    """The ensemble's members. The rows `bt` to `avg` report the first."""
    training: NmtTraining
    """The two baselines."""
    reverse: NmtTraining
    """The models that back-translate."""
    bt: NmtTraining
    """Training on real and back-translated pairs."""
    ft_kd: NmtTraining
    """Fine-tuning on real and distilled pairs."""
    ft: NmtTraining
    """Fine-tuning on real pairs."""
    upsample: PositiveInt | None
    """Times a real pair is seen in an epoch of `bt`; null matches the synthetic tokens."""
    average_last: PositiveInt
    """Checkpoints of `ft`, one a validation, that `avg` takes the mean of."""
    back_translation: Search
    """Decoding the monolingual text."""
    distillation: Search
    """The teacher's decoding of the training sources."""
    search: Search
    """Decoding dev and test sets."""
    best_members: tuple[Literal["transformer", "dynconv"], ...] = Field(min_length=1)
    """The members of `best`, which read and write BPE pieces."""
    best_bt: NmtTraining
    """Their training on real pairs, and back-translated ones where there is monolingual text."""
    best_ft: NmtTraining
    """Their fine-tuning on real pairs."""
    best_search: Search
    """Their decoding of dev and test sets. Variants of it are tried on dev too."""
    student: Architecture
    """The `student` row. A shallow decoder makes it fast."""
    student_training: NmtTraining
    """Its training on real pairs and on the translations of `best`."""
    student_search: Search
    """Its decoding of dev and test sets."""
    pretrained: NmtTraining
    """Fine-tuning a pretrained transformers model."""
    rows: Declarations = Field(default_factory=dict)
    """[Rows of your own](recipes.md), and changes to the recipes' rows."""
    corpora: Declarations = Field(default_factory=dict)
    """[Synthetic, filtered and selected text](recipes.md) for them."""

    @model_validator(mode="after")
    def _kernels_are_dynconv(self) -> Self:
        if self.transformer.kernels or not self.dynconv.kernels:
            raise ValueError("`dynconv` needs kernels, and `transformer` takes none")
        return self
