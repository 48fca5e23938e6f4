"""Training curves as TensorBoard's event files, made from the records that training logs."""

import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any

from mtloom.progress import log


class Curves(logging.Handler):
    """Writes a record's `curve`: the update, and figures by name."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.folder = folder
        self.writer: Any = None

    def emit(self, record: logging.LogRecord) -> None:
        if point := getattr(record, "curve", None):
            from torch.utils.tensorboard import SummaryWriter

            self.writer = self.writer or SummaryWriter(self.folder)
            update, figures = point
            for name, value in figures.items():
                self.writer.add_scalar(name, value, update)
            self.writer.flush()


def with_curves(function: Callable[..., None], folder: Path, /, **arguments: Any) -> None:
    """Each rank calls this, and only the first logs validations."""
    log.addHandler(Curves(folder))
    function(**arguments)
