"""Sharing a large text among models and jobs, by a hash that no other line can change."""

from collections.abc import Iterator
from pathlib import Path

from mtloom.files import read_lines, write_lines
from mtloom.hashing import hash_text
from mtloom.text.normalize import normalize


def owner(line: str, models: int, shards: int, seed: int) -> tuple[int, int]:
    """The model and the shard that translate `line`. The model does not depend on `shards`."""
    shard, model = divmod(hash_text(f"shard {line}", seed), models)
    return model, shard % shards


def select_shard(
    text: Path, share: tuple[int, int], shard: tuple[int, int], seed: int, lines: Path
) -> None:
    """The lines of model `share[0]` of `share[1]` in its shard `shard[0]` of `shard[1]`."""
    mine = (share[0], shard[0])
    write_lines(lines, (x for x in read_lines(text) if owner(x, share[1], shard[1], seed) == mine))


def in_order(text: Path, parts: list[Path], models: int, seed: int) -> Iterator[str]:
    """What was made of each line of `text`. `parts` has each model's shards in turn."""
    shards = len(parts) // models
    readers = [read_lines(part) for part in parts]
    owners = (owner(line, models, shards, seed) for line in read_lines(text))
    return (next(readers[model * shards + shard]) for model, shard in owners)


def merge_shards(
    text: Path,
    parts: list[Path],
    models: int,
    seed: int,
    translation: Path,
    normalize_as: str | None = None,
) -> None:
    lines = in_order(text, parts, models, seed)
    write_lines(translation, (normalize(x, normalize_as) for x in lines) if normalize_as else lines)
