"""Which passes become graphs, and what follows a failure. A CPU stands in for CUDA here."""

import gc
import weakref
from unittest.mock import MagicMock

import numpy as np
import pytest
import torch

from mtloom.training import gradients, graphs
from mtloom.training.graphs import MAX_GRAPHS, Graphs
from toy import run_training, sizes, training_call


class Recorder:
    """Like a capture, recording computes nothing, and a replay reads the tensors it was given."""

    place = torch.device("cpu")

    def __init__(self, fails_at=None, error=None):
        self.fails_at, self.error = fails_at, error
        self.recorded, self.replays, self.alive = 0, 0, weakref.WeakSet()

    def has_room(self, graphs):
        return True

    def record(self, run):
        self.recorded += 1
        if self.fails_at == "capture" and self.recorded == 3:
            raise self.error

        def replay():
            self.replays += 1
            if self.fails_at == "launch" and self.replays == 8:
                raise self.error
            run()

        self.alive.add(replay)
        return replay


def feed(recorder, lengths):
    kept = Graphs(lambda batch, adds: None, recorder)
    return kept, [kept.replay((torch.zeros(length),), False) for length in lengths]


def test_a_shape_gets_its_graph_the_second_time():
    assert feed(Recorder(), [1, 2, 1, 1, 2, 3])[1] == [False, False, True, True, True, False]


def test_graphs_are_bounded_and_equally_frequent_shapes_do_not_replace_each_other():
    _kept, _ = feed(recorder := Recorder(), [*range(500)] * 6)
    assert len(recorder.alive) == recorder.recorded == MAX_GRAPHS < 500


def test_frequent_shapes_take_the_places_of_rare_ones_that_came_first():
    rare, frequent = [*range(MAX_GRAPHS)] * 2, np.repeat(range(600, 620), 10).tolist()
    _kept, replayed = feed(recorder := Recorder(), rare + frequent + frequent)
    assert all(replayed[-len(frequent) :])
    assert len(recorder.alive) == MAX_GRAPHS


@pytest.mark.parametrize(
    ("free", "cost", "kept"), [(9000, 100, 10), (9000, 1, 50), (1250, 100, 3), (900, 1, 0)]
)
def test_graphs_take_a_tenth_of_the_memory_and_leave_a_tenth(monkeypatch, free, cost, kept):
    monkeypatch.setattr(torch, "cuda", cuda := MagicMock())
    captures = cuda.CUDAGraph.return_value.capture_end
    cuda.mem_get_info = lambda place: (free - cost * captures.call_count, 10_000)
    cuda.memory_reserved = lambda place: 500
    assert len(feed(graphs.Recorder(torch.device("cpu")), [*range(50)] * 3)[0].kept) == kept


@pytest.mark.parametrize("accumulate", [1, 3])
def test_replayed_passes_train_as_plain_ones_and_go_with_their_stage(
    tmp_path, monkeypatch, accumulate
):
    call = training_call(tmp_path, sizes(dropout=0.2), updates=40, accumulate=accumulate)
    expected, recorder = run_training(tmp_path / "plain", call), Recorder()
    monkeypatch.setattr(gradients, "recorder_for", lambda device: recorder)
    monkeypatch.setattr(graphs, "MAX_GRAPHS", 3)
    gc.disable()
    try:
        found = run_training(tmp_path / "graphed", call)
        assert recorder.replays > 10 and not recorder.alive
    finally:
        gc.enable()
    torch.testing.assert_close(found, expected, atol=0, rtol=0)


@pytest.mark.parametrize(
    ("fails_at", "error"),
    [
        ("capture", torch.AcceleratorError("CUDA error: operation failed during capture")),
        ("capture", torch.OutOfMemoryError()),
        ("capture", RuntimeError("Invalid capture.")),
        ("launch", torch.AcceleratorError("CUDA error: out of memory")),
    ],
)
def test_after_a_graph_fails_the_same_updates_are_made_plainly(
    tmp_path, monkeypatch, caplog, fails_at, error
):
    call = training_call(tmp_path, sizes(dropout=0.2), accumulate=2)
    expected = run_training(tmp_path / "plain", call)
    recorder = Recorder(fails_at=fails_at, error=error)
    monkeypatch.setattr(gradients, "recorder_for", lambda device: recorder)
    with caplog.at_level("INFO", "mtloom"):
        found = run_training(tmp_path / "failing", call)
    torch.testing.assert_close(found, expected, atol=0, rtol=0)
    assert caplog.text.count("continuing without CUDA graphs") == 1
