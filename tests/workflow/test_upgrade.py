"""An experiment that a released version built, continued with this one."""

import io
import re
import shutil
import subprocess
import sys
import tarfile

import pytest

from experiment import PROJECT
from mtloom.files import read_json
from mtloom.hashing import checksums

RELEASES = {"0.2.0": "1fa7b2f"}
# The release made other text for the sample.
SAMPLE = "work/data/sample"
TARGETS = ["all", SAMPLE, *(f"results/{row}.tsv" for row in ("qe_en_zh_best", "nmt_ug_zh_best"))]
# A fault in each of these rows was fixed after the release: a vocabulary, and a seed.
CORRECTED = {"0.2.0": ("best",)}


@pytest.fixture(scope="module", params=RELEASES)
def released(request, tmp_path_factory, new_experiment):
    archive = subprocess.run(["git", "archive", RELEASES[request.param]], cwd=PROJECT, stdout=-1)
    if archive.returncode:
        pytest.skip("needs the project's git history")
    project = tmp_path_factory.mktemp("released")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(project, filter="data")
    experiment = new_experiment("upgrade")
    shutil.rmtree(experiment.data / "qe/zh-en")
    experiment.set({"nmt.best_members": ["dynconv"], "qe.xlmr.adaptation.updates": 3})
    experiment.old_code = {"PYTHONPATH": str(project / "workflow_scripts")}
    experiment.corrected = CORRECTED[request.param]
    assert experiment.run(*TARGETS, project=project, environment=experiment.old_code).trained
    return experiment


@pytest.fixture
def upgraded(released, tmp_path):
    """The experiment goes back to how the release left it."""
    subprocess.run(["cp", "-a", released.folder, tmp_path / "saved"], check=True)
    yield released
    shutil.rmtree(released.folder)
    (tmp_path / "saved").rename(released.folder)


def cells(output):
    """Scores as numbers, since their last digit depends on the order of a sum."""
    found = re.split(r"[\t\n]", output)
    return [float(cell) if re.fullmatch(r"-?\d+\.\d{6}", cell) else cell for cell in found]


def test_its_model_folders_give_the_same_output(released, mtloom):
    columns = (released.lines(f"data/qe/en-zh/test.{column}") for column in ("src", "mt"))
    table = "src\tmt\n" + "".join(f"{src}\t{mt}\n" for src, mt in zip(*columns, strict=True))
    text = (released.data / "nmt/ug-zh/test.ug").read_text()
    for command, row, given in (
        (["translate"], "nmt_ug_zh_ensemble", text),
        (["translate"], "nmt_ug_zh_best", text),
        (["estimate", "--spread", "--words"], "qe_en_zh_best", table),
    ):
        model = released.folder / "results/models" / row
        assert read_json(model / "model.json")["format"] == 1
        arguments = [*command, model, "--precision=fp32"]
        old = subprocess.check_output(
            [sys.executable, "-m", "mtloom", *arguments],
            input=given.encode(),
            env=released.old_code,
        )
        as_then = ["--no-split", "--no-protect"] if command == ["translate"] else []
        new = mtloom(*arguments, *as_then, stdin=given).stdout
        assert old and cells(new) == pytest.approx(cells(old.decode()), abs=2e-6)


def test_keeping_its_work_trains_only_the_corrected_rows(upgraded, mtloom):
    def uncorrected(names):
        return {name for name in names if not any(x in name for x in upgraded.corrected)}

    before = checksums(upgraded.folder / "results/predictions")
    sample = checksums((upgraded.folder / SAMPLE).resolve())
    upgraded.set({"keep_after_code_change": True})
    run = upgraded.run(*TARGETS)
    assert run.trained and not uncorrected(run.trained)
    assert not [job for job in run.decoded if job.startswith(("back", "distil", "pseudo"))]
    after = checksums(upgraded.folder / "results/predictions")
    assert len(uncorrected(before)) == 24 and all(
        after[x] == before[x] for x in uncorrected(before)
    )
    mtloom("clean", upgraded.folder)
    assert "Nothing to be done" in upgraded.run(*TARGETS).output
    shutil.rmtree(upgraded.folder / "results")
    assert not upgraded.run(*TARGETS).trained
    assert sample and checksums((upgraded.folder / SAMPLE).resolve()) == sample


def test_without_keeping_it_nothing_is_deleted(upgraded):
    before = checksums(upgraded.folder / "work/state/steps")
    old_errors = upgraded.lines(f"{SAMPLE}/qe/en-zh/test.mt")
    rows = "results/nmt_ug_zh_transformer.tsv", "results/qe_en_zh_xlmr.tsv"
    assert upgraded.run(SAMPLE, *rows).trained
    assert upgraded.lines(f"{SAMPLE}/qe/en-zh/test.mt") != old_errors
    assert before.items() < checksums(upgraded.folder / "work/state/steps").items()


def test_its_data_and_preset_are_known(upgraded):
    (upgraded.folder / "config.yaml").unlink()
    run = upgraded.run("results/report.html", check=False)
    assert run.status == 1 and "add `--config data=data`" in run.output and not run.rules
    run = upgraded.run("results/report.html", "--config", "data=data", check=False)
    assert run.status == 1 and "add `--config preset=sample`" in run.output
