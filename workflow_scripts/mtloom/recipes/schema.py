"""The keys of rows and corpora. docs/recipes.md says what each means."""

from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BeforeValidator, Field, NonNegativeInt, PositiveInt, model_validator

from mtloom.settings.base import Section
from mtloom.settings.engines import OutsideEngine, require_fit

MOST_SEEDS = 100

# The name of a setting, a mapping of overrides, or a list of these for a row's members.
Choice = str | dict[str, Any] | list[Any]
Names = Annotated[tuple[str, ...], BeforeValidator(lambda x: x if isinstance(x, list) else [x])]

_SCORING = {"like", "about", "baseline", "table", "pairs", "published"}


class RowKeys(Section):
    VERBS: ClassVar[dict[str, set[str]]]
    """The keys that make a row other than by training afresh, each with the keys that it takes."""
    AFRESH: ClassVar[set[str]]

    like: str | None = None
    start: str | None = Field(default=None, alias="from")
    data: Names = Field(default=("real",), min_length=1)
    architecture: Choice | None = None
    training: Choice | None = None
    seeds: int | None = Field(default=None, ge=1, le=MOST_SEEDS)
    baseline: Names | None = None
    predictions: str | None = Field(default=None, pattern=r"\{split\}")
    about: str = ""
    table: Literal["always", "on_request", "never"] = "always"
    pairs: Names = ()
    published: dict[str, str] = Field(default_factory=dict)

    @classmethod
    def keys_of(cls, verb: str) -> set[str]:
        return _SCORING | ({verb} | cls.VERBS[verb] if verb in cls.VERBS else cls.AFRESH)


_NMT_TRAINING = {"data", "data_if_any", "architecture", "training", "upsample", "keep_last"}
_DECODING = {"search", "judge"}
_NMT_TRAINING |= _DECODING | {"seeds"}
# With `from`, these are for a pretrained model. Ours brings its own.
PRETRAINED_KEYS = {"prefix", "languages", "reverse"}


class NmtRowKeys(RowKeys, OutsideEngine):
    VERBS: ClassVar = {
        "from": _NMT_TRAINING | PRETRAINED_KEYS,
        "average": _DECODING | {"seeds"},
        "ensemble": _DECODING | {"seeds"},
        "model": _DECODING | {"engine", *OutsideEngine.model_fields},
        "predictions": set(),
    }
    AFRESH: ClassVar = _NMT_TRAINING | {"units", "merges", "reverse"}

    data_if_any: Names = ()
    units: Choice | None = None
    merges: NonNegativeInt | None = None
    upsample: PositiveInt | None = None
    search: Choice | None = None
    judge: str | None = None
    reverse: bool = False
    keep_last: NonNegativeInt | str = Field(default=0, union_mode="left_to_right")
    average: str | None = None
    ensemble: Names = ()
    engine: Literal["nmt", "transformers", "http"] = "nmt"

    @model_validator(mode="after")
    def _engine_is_named(self) -> Self:
        if not self.start:
            require_fit(self, self.engine)
        return self


class QeRowKeys(RowKeys):
    VERBS: ClassVar = {
        "from": {"data", "training", "seeds", "average_best", "beside"},
        "predictions": set(),
    }
    AFRESH: ClassVar = {"data", "architecture", "training", "estimator", "seeds", "pseudo_pe"}
    AFRESH |= {"bag", "beside", "translation_model", "average_best"}

    estimator: Choice | None = None
    pseudo_pe: bool | Literal["if_given"] | dict[str, Any] = False
    bag: bool = False
    beside: Names | None = None
    average_best: PositiveInt = 1
    translation_model: str | None = None


class NmtCorpusKeys(Section):
    VERBS: ClassVar = {
        "back_translate": {"by", "search"},
        "translate": {"by", "search", "judge"},
        "filter": {"by", "judge", "keep"},
        "select": {"near", "keep"},
    }

    back_translate: str | None = None
    translate: str | None = None
    filter: str | None = None
    select: str | None = None
    by: Names = ()
    judge: str | None = None
    search: Choice | None = None
    near: str = "real"
    keep: float = Field(default=0.5, gt=0, le=1)

    @property
    def verb(self) -> str:
        return next(verb for verb in self.VERBS if getattr(self, verb))

    @property
    def text(self) -> str:
        """What it is made from."""
        return str(getattr(self, self.verb))

    @model_validator(mode="after")
    def _has_one_verb(self) -> Self:
        if sum(bool(getattr(self, verb)) for verb in self.VERBS) != 1:
            raise ValueError(f"give one of {', '.join(f'`{verb}`' for verb in self.VERBS)}")
        for key in sorted(self.model_fields_set - self.VERBS[self.verb] - {self.verb}):
            if getattr(self, key):
                raise ValueError(f"a corpus with `{self.verb}` takes no `{key}`")
        if self.filter and bool(self.by) == bool(self.judge):
            raise ValueError("give either `by`, for translation rows, or `judge`, for a QE model")
        if (self.back_translate or self.translate) and len(self.by) != 1:
            raise ValueError("name one row with `by`")
        return self


class QeCorpusKeys(Section):
    augment: Names = ()
    spoil: Names = ()
    share: float = Field(default=0.2, gt=0, le=10)

    @model_validator(mode="after")
    def _has_one_verb(self) -> Self:
        if bool(self.augment) == bool(self.spoil):
            raise ValueError("give either `augment` or `spoil`")
        return self
