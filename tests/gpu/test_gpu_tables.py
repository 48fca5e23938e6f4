"""The sample's two tables. They take minutes, so only `make gpu-check` builds them."""

import math
import os
import re
import shutil

import pytest
import torch

pytestmark = pytest.mark.skipif(
    "MTLOOM_CHECK_DEVICE" not in os.environ, reason="`make gpu-check` runs these"
)

NMT_ROWS = {"transformer", "dynconv", "bt", "ft_kd", "ft", "avg", "ensemble"}
QE_ROWS = {"xlmr", "xlmr_pe", "encdec", "encdec_pe", "ensemble"}
# Well under the CPU's scores (docs/results.md), and far above a model's that has learnt nothing.
LEAST_BLEU, LEAST_PEARSON = 60, 0.4
BYTES_FOR_A_JOB = 3 * 2**30
ENCODER = os.environ.get("MTLOOM_CHECK_ENCODER")


def scores(new_experiment, place, target, measure):
    """Build a table, and give its test scores as (system, score)."""
    experiment, name = new_experiment(), "CPU"
    if place == "cuda":
        card = torch.cuda.get_device_properties(0)
        name, jobs = card.name, max(1, min(8, card.total_memory // BYTES_FOR_A_JOB))
        encoder = ENCODER or experiment.config["qe"]["encoder"]
        experiment.config = {"data": "sample", "qe": {"encoder": encoder}}
        experiment.set({"compute.gpus": 1, "compute.jobs_per_gpu": jobs})
    else:
        shutil.rmtree(experiment.data / "qe/zh-en")
    # Cards may differ, so keep to the one that was asked its name.
    first = os.environ.get("CUDA_VISIBLE_DEVICES", "0").split(",")[0]
    run = experiment.run(target, environment={"CUDA_VISIBLE_DEVICES": first})
    assert set(re.findall(r"up to update \d+, on (.+) in \w+\.", run.output)) == {name}
    assert "without CUDA graphs" not in run.output
    lines = [line for line in experiment.table(target) if line["split"] == "test"]
    return [(line["system"], float(line[measure])) for line in lines]


def test_the_translation_table(new_experiment, place):
    found = scores(new_experiment, place, "results/nmt_ug_zh_table.tsv", "bleu")
    assert {system for system, _ in found} == NMT_ROWS
    # At a smoke run's sizes, nothing is learnt.
    assert all(bleu >= (LEAST_BLEU if place == "cuda" else 0) for _, bleu in found), found


def test_the_qe_table(new_experiment, place):
    found = scores(new_experiment, place, "results/qe_table.tsv", "pearson")
    assert {system for system, _ in found} == QE_ROWS
    for system, pearson in found:
        # Without a pseudo post-edit, a row learns too little of the sample to be sure of.
        sure = {"encdec_pe", *(("xlmr_pe", "ensemble") if ENCODER else ())}
        can_learn = place == "cuda" and system in sure
        assert pearson >= LEAST_PEARSON if can_learn else math.isfinite(pearson), found
