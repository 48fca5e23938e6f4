"""What the commands with one line out for each line in share."""

import sys
from collections.abc import Callable, Iterable
from pathlib import Path

from mtloom.arriving import arriving_lines


def answer_lines(
    answer: Callable[[list[str]], Iterable[str]], file: Path, encoding: str, at_once: int = 1000
) -> None:
    """Print the answers to each batch of lines as soon as it has come."""
    for lines in arriving_lines(file, encoding, at_once):
        sys.stdout.writelines(f"{line}\n" for line in answer(lines))
        sys.stdout.flush()  # Here click still ends quietly if the pipe is closed.
