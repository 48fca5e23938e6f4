"""What jobs ask of a workstation and of a cluster, and how a failed run ends."""

import re

import pytest

from experiment import BRIEF
from probes import Probes

PROBES = {
    "left": (1, ["meet right"]),
    "right": (1, ["meet left"]),
    "first": (0, ["finish"]),
    "wrong": (0, ["refuse"]),
}


@pytest.fixture(scope="module")
def probes(tmp_path_factory):
    return Probes(tmp_path_factory.mktemp("probes"), PROBES, threads="machine.threads")


def planned(output, rule):
    """The threads and resources of a rule's jobs in a dry run."""
    block = re.search(rf"^(?:local)?rule {rule}:\n((?:    .*\n)+)", output, re.MULTILINE)[1]
    return dict(re.findall(r"(\w+)(?:=|: (?=\d))([^,\n]+)", block))


def test_concurrent_local_jobs_take_different_gpus(probes):
    arguments = ["left", "right", "--cores", "2", "--config", "compute={threads: 1}"]
    run = probes.start(*arguments, CUDA_VISIBLE_DEVICES="4,7").finish(120)
    assert run.status == 0, run.output
    devices = [probes.tries(name)[0]["CUDA_VISIBLE_DEVICES"] for name in ("left", "right")]
    assert sorted(devices) == ["4", "7"]


def test_jobs_share_the_cores_given_with_j(probes):
    arguments = ["first", "-j", "1", "--config", "compute={threads: null, gpus: 0}"]
    assert probes.start(*arguments).finish().status == 0
    assert probes.tries("first")[0]["OMP_NUM_THREADS"] == "1"


def test_a_failed_run_ends_with_the_steps_message_and_unlocks(probes):
    run = probes.start("wrong", **BRIEF).finish()
    assert run.status == 1 and "Reading." not in run.output and "mtloom step" not in run.output
    assert "[wrong] Warning: Line 2 is odd.\n[wrong] Failed: Line 3 is wrong." in run.output
    assert run.output.endswith("Failed: logs/wrong.log\nmtloom: Line 3 is wrong. Mend it.\n")
    assert len(probes.tries("wrong")) == 1
    assert not list(probes.folder.glob(".snakemake/locks/*"))


def test_a_dry_run_with_the_profile_describes_the_cluster(probes):
    path = probes.folder / "profiles/slurm/config.yaml"
    text = path.read_text()
    site = {"slurm_account": "lab-7", "slurm_partition": "\"'all'\"", "gpu_partition": "gpu-long"}
    for key, value in site.items():
        text = text.replace(f"{key}:", f"{key}: {value}")
    path.write_text(text.replace("1440", "600"))
    settings = ["--config", "preset=paper", "compute={gpus: 8}"]
    run = probes.start("--dry-run", "--profile", "profiles/slurm", *settings).finish()
    assert run.status == 0, run.output
    assert "GPU (8 for a training job), on a cluster" in run.output
    expected = {
        "train_nmt": {"gpu": "8", "threads": "32", "slurm_partition": "gpu-long", "runtime": "600"},
        "train_qe": {"gpu": "1", "threads": "4", "slurm_account": "lab-7", "runtime": "240"},
        "clean_parallel": {"gpu": "0", "threads": "8", "slurm_partition": "all", "mem_mb": "4000"},
    }
    for rule, values in expected.items():
        assert values.items() <= planned(run.output, rule).items()


def test_paper_without_a_gpu_is_refused_but_can_be_planned(probes, tiny_data):
    arguments = ["results/nmt_ug_zh_bt.tsv", "--config", f"data={tiny_data}"]
    assert probes.start("-n", *arguments, CUDA_VISIBLE_DEVICES="").finish().status == 0
    run = probes.start(*arguments, CUDA_VISIBLE_DEVICES="").finish()
    assert run.status == 1 and "insist with preset=paper" in run.output.splitlines()[-1]
    assert not run.rules


def test_downloads_can_be_run_alone(probes):
    engine = "qe={pseudo_pe: {engine: transformers, model: some/model}}"
    run = probes.start("downloads", "-n", "--config", "data=mlqe-pe", engine).finish()
    assert run.rules == {"download_mlqe_pe", "import_encoder", "fetch_engine", "downloads"}
