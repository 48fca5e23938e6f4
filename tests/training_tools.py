"""Interrupting a toy training run, and reading what it left."""

import os
import signal

from mtloom.files import read_json
from mtloom.nmt.train import Translating


def before_batch(monkeypatch, number, action, kind=Translating):
    """Do something as the loop comes to a batch."""
    collate, calls = kind.collate, iter(range(1, 10**6))

    def watched(task, *arguments):
        if next(calls) == number:
            action()
        return collate(task, *arguments)

    monkeypatch.setattr(kind, "collate", watched)


def terminate():
    os.kill(os.getpid(), signal.SIGTERM)


def crash():
    raise KeyboardInterrupt


def curve(folder, field):
    return [entry[field] for entry in read_json(folder / "curve")["translation"]["validations"]]
