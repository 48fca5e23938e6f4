"""After any crash, the same command gives what an uninterrupted run gives."""

import os
import re
import shutil
import signal
from contextlib import suppress

import pytest

from mtloom.hashing import digest_path
from probes import Started, wait_until

MODEL = "work/nmt/ug_zh/models/transformer"
PREDICTIONS = "results/predictions/nmt_ug_zh_transformer.test-big.txt"
SENTENCES = 2100  # more than a CPU translates between two writes to the memory

# Python runs this at its start, so that a fault strikes at the same point of every run.
FAULTS = """
import itertools, os, resource, signal, sys, time

fault, saves, replace, fsync = os.environ["FAULT"], itertools.count(1), os.replace, os.fsync

def kill_all():
    os.killpg(0, signal.SIGKILL)

def faulty_replace(partial, path):
    fifth_save = str(path).endswith("state.safetensors") and next(saves) == 5
    if fault == "saving" and fifth_save:
        os.truncate(partial, 1000)
        kill_all()
    replace(partial, path)
    if fault == "training" and str(path).endswith("update-6.safetensors"):
        kill_all()
    if fault == "full disk" and fifth_save:
        resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000))
    if fault == "orphan" and fifth_save:
        os.kill(os.getpgrp(), signal.SIGKILL)
        while not os.path.exists("go on"):
            time.sleep(0.05)

def faulty_fsync(file):
    if fault == "decoding":
        os.ftruncate(file, os.fstat(file).st_size - 3)
        kill_all()
    if fault == "time limit":
        signal.raise_signal(signal.SIGTERM)
    fsync(file)

if any('"nmt.train:' in word for word in sys.argv):
    os.replace = faulty_replace
if any('"engines.ours:' in word for word in sys.argv):
    os.fsync = faulty_fsync
"""


@pytest.fixture(scope="module")
def uninterrupted(new_experiment):
    experiment = new_experiment("crashes")
    experiment.set({"compute.save_minutes": 0, "nmt.search.beam": 1})
    sentences = (f"مەن {number // 50} {number % 50}\n" for number in range(SENTENCES))
    (experiment.data / "nmt/ug-zh/test-big.ug").write_text("".join(sentences))
    experiment.run(PREDICTIONS)
    experiment.expected = {x: digest_path(experiment.folder / x) for x in (MODEL, PREDICTIONS)}
    (experiment.folder / "faults").mkdir()
    (experiment.folder / "faults/sitecustomize.py").write_text(FAULTS)
    return experiment


@pytest.fixture
def crash(uninterrupted):
    """Forgets how `target` was made, and makes it again with a fault."""
    folder, started = uninterrupted.folder, []

    def crash(fault, target):
        uninterrupted.run(target)
        steps = "steps/train-*" if target == MODEL else "steps/translate_text-*"
        for path in (*folder.glob(f"work/state/{steps}"), *folder.glob("work/state/memories")):
            shutil.rmtree(path)
        path = os.pathsep.join([str(folder / "faults"), os.environ.get("PYTHONPATH", "")])
        command = uninterrupted.command(target, "--force")
        started.append(Started(command, folder, {"FAULT": fault, "PYTHONPATH": path}))
        run = started[-1].finish()
        assert run.status != 0 and not (folder / target).exists(), run.output
        if run.status == -signal.SIGKILL:
            uninterrupted.run(target, "--unlock")
        return run

    yield crash
    for each in started:
        with suppress(ProcessLookupError):
            os.killpg(each.process.pid, signal.SIGKILL)


def is_as_expected(experiment, target):
    return digest_path(experiment.folder / target) == experiment.expected[target]


@pytest.mark.parametrize(("fault", "saved"), [("training", 5), ("saving", 4), ("full disk", 5)])
def test_training_goes_on_from_its_last_whole_save(uninterrupted, crash, fault, saved):
    failed = crash(fault, MODEL)
    if fault == "full disk":
        assert re.search("File too large.*it will continue.$", failed.output.splitlines()[-1])
    assert uninterrupted.run(MODEL).trained == {"train_nmt/ug_zh.transformer": 12 - saved}
    assert is_as_expected(uninterrupted, MODEL)
    assert not list(uninterrupted.folder.rglob("*.partial"))


def test_a_job_that_outlives_snakemake_stays_its_folders_only_writer(uninterrupted, crash):
    crash("orphan", MODEL)
    again = Started(uninterrupted.command(MODEL), uninterrupted.folder)
    wait_until(lambda: "Waiting for another process" in again.log.read_text(), again.process)
    (uninterrupted.folder / "go on").touch()
    run = again.finish()
    assert (run.status, run.trained) == (0, {})
    assert is_as_expected(uninterrupted, MODEL)


@pytest.mark.parametrize(("fault", "kept"), [("decoding", 2047), ("time limit", 2048)])
def test_decoding_goes_on_from_its_last_whole_sentence(uninterrupted, crash, fault, kept):
    crash(fault, PREDICTIONS)
    assert sum(uninterrupted.run(PREDICTIONS).decoded.values()) == SENTENCES - kept
    assert is_as_expected(uninterrupted, PREDICTIONS)
