"""Settings of translation engines other than our own."""

from pydantic import Field, NonNegativeInt, PositiveFloat

from mtloom.settings.base import Section


class OutsideEngine(Section):
    """A transformers model, or an OpenAI-compatible service."""

    model: str | None = None
    """A hub name or folder for `transformers`, or the service's model. May hold {src} and {tgt}."""
    prefix: str | None = None
    """Text before each source, for `transformers`; null asks the model. May hold {src}, {tgt}."""
    languages: dict[str, str] | None = None
    """A `transformers` model's own names for languages, as in {zh: zho_Hant}; null finds them."""
    url: str | None = Field(default=None, pattern=r"^https?://[^@?]+$")
    """The service's base address, up to /chat/completions. Source sentences are sent there."""
    key_variable: str = Field(default="MTLOOM_API_KEY", pattern=r"^[A-Z][A-Z0-9_]*$")
    """The environment variable that holds the service's key."""
    concurrency: int = Field(default=4, ge=1, le=256)
    """How many requests may be open at one time."""
    timeout_seconds: PositiveFloat = 60
    """How long one request may take."""
    retries: NonNegativeInt = 6
    """Further tries for a request that fails, takes too long or gets an unusable reply."""
    unusable_share: float = Field(default=0.1, ge=0, le=1)
    """The share of a set that the service may leave without a translation; more stops the run."""


def require_fit(keys: OutsideEngine, engine: str) -> None:
    if engine in ("transformers", "http") and not keys.model:
        raise ValueError(f"the engine `{engine}` needs `model`")
    if engine == "http" and not keys.url:
        raise ValueError("the engine `http` needs `url`")
    if engine != "http" and keys.url:
        raise ValueError("`url` needs `engine: http`")
    if engine != "transformers" and (keys.prefix or keys.languages):
        raise ValueError("`prefix` and `languages` need `engine: transformers`")
