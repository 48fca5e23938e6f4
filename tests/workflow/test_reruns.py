"""What each kind of change redoes, in updates trained and sentences decoded.

Every test leaves its experiment up to date, so that they share one first run in any order.
"""

import os
import shutil
import subprocess
import sys

import pytest

from experiment import Experiment
from mtloom.files import read_json
from probes import copy_project

BASELINE = "results/nmt_ug_zh_transformer.tsv"
BT = "results/nmt_ug_zh_bt.tsv"
QE = "results/qe_en_zh_encdec_pe.tsv"
UPDATES = 12
QE_UPDATES = {"train_qe/en_zh.encdec_pe.encdec.0.0": 12}


class Study:
    """An experiment with one target, run by a copy of the project whose code can be edited."""

    def __init__(self, folder, data, target):
        self.project, self.target = folder / "project", target
        self.environment = copy_project(self.project)
        (folder / "experiment").mkdir()
        self.experiment = Experiment(folder / "experiment", data, encoder="unused")
        self.folder, self.data = self.experiment.folder, self.experiment.data
        self.set, self.lines = self.experiment.set, self.experiment.lines
        self.run()

    def run(self, *arguments):
        """The result also has `redone`: the steps that did any work."""
        before = self._records()
        options = {"project": self.project, "environment": self.environment}
        run = self.experiment.run(self.target, *arguments, **options)
        run.redone = {step for step, _, _ in self._records() - before}
        return run

    def mtloom(self, *arguments):
        command = [sys.executable, "-m", "mtloom", *arguments]
        environment = os.environ | self.environment
        return subprocess.check_output(command, cwd=self.folder, env=environment, text=True)

    def status(self, *arguments):
        lines = (line.split(maxsplit=1) for line in self.mtloom("status", *arguments).splitlines())
        return {f"results/{row}.tsv": " ".join(state.split()) for row, state in lines}

    def append(self, path, text):
        with (self.folder / path).open("a") as file:
            file.write(text)

    def edit_code(self, module, text):
        self.append(self.project / "workflow_scripts/mtloom" / module, text)

    def replace_code(self, module, old, new):
        path = self.project / "workflow_scripts/mtloom" / module
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new))

    def _records(self):
        paths = self.folder.glob("work/state/steps/*/record.json")
        return {(read_json(x)["step"].split(":")[1], x, x.stat().st_mtime_ns) for x in paths}


@pytest.fixture(scope="module")
def nmt(tmp_path_factory, tiny_data):
    return Study(tmp_path_factory.mktemp("nmt"), tiny_data, BASELINE)


@pytest.fixture(scope="module")
def qe(tmp_path_factory, tiny_data):
    return Study(tmp_path_factory.mktemp("qe"), tiny_data, QE)


@pytest.fixture(params=["nmt", "qe"])
def either(request):
    return request.getfixturevalue(request.param)


def test_no_change_threads_partitions_and_comments_start_no_job(either):
    either.set({"compute.threads": 2, "compute.save_minutes": 3})
    for module in ("training/loop.py", "qe/models/estimator.py", "files.py"):
        either.edit_code(module, "\n# A comment.\n")
    assert "Nothing to be done" in either.run().output
    cluster = ["-n", "--profile", either.project / "profiles/slurm", "--default-resources"]
    assert "Nothing to be done" in either.run(*cluster, "slurm_partition=other").output
    either.set({"compute.threads": 1})
    states = either.status()
    assert states[either.target] == "done"
    assert states["results/nmt_ug_zh_dynconv.tsv"].startswith("missing")


def test_data_touched_copied_or_saved_with_crlf_is_only_read_again(either):
    either.data.rename(either.folder / "old")
    shutil.copytree(either.folder / "old", either.data, copy_function=shutil.copyfile)
    for path in either.data.glob("*/*/train.*"):
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert "changed or touched: data/" in either.status()[either.target]
    run = either.run()
    assert (run.trained, run.decoded) == ({}, {})
    assert run.redone and run.redone <= {"read_parallel", "read_qe"}


def test_a_training_line_that_cleaning_drops_costs_cleaning(nmt):
    nmt.append("data/nmt/ug-zh/train.ug", "مەن كەلدىم.\n")
    nmt.append("data/nmt/ug-zh/train.zh", "\n")
    assert nmt.run().redone == {"read_parallel", "clean_parallel"}


def test_a_corrected_reference_costs_scoring(nmt):
    _, *others = nmt.lines("data/nmt/ug-zh/test.zh")
    (nmt.data / "nmt/ug-zh/test.zh").write_text("\n".join(["这句话是新改的。", *others, ""]))
    assert nmt.run().redone == {"read_parallel", "clean_parallel", "score_nmt"}


def test_a_corrected_label_costs_scoring(qe):
    rows, before = len(qe.lines("data/qe/en-zh/test.src")), qe.lines(QE)
    qe.append("data/qe/en-zh/test.hter", "".join(f"{n / rows}\n" for n in range(rows)))
    assert qe.run().redone == {"read_qe", "clean_parallel", "complete_labels", "score_qe"}
    assert qe.lines(QE) != before


def test_a_blind_set_costs_its_translations_even_if_it_holds_training_text(nmt):
    lines = nmt.lines("work/text/ug_zh/real.source.txt")[:3]
    nmt.append("data/nmt/ug-zh/test-blind.ug", "\n".join([*lines, ""]))
    run = nmt.run()
    assert (run.trained, run.decoded) == ({}, {"translate_set/ug_zh.transformer.test-blind": 3})


def test_a_blind_set_costs_its_scores_even_if_it_holds_training_rows(qe):
    source, translation = (qe.lines(f"data/qe/en-zh/train.{x}")[0].strip() for x in ("src", "mt"))
    rows = f"src\tmt\n{source}\t{translation}\nNobody has seen this.\t没人见过。\n"
    qe.append("data/qe/en-zh/test-blind.tsv", rows)
    run = qe.run()
    assert (run.trained, run.decoded) == ({}, {"pseudo_pe_from_nmt/en_zh.nmt.test-blind": 1})
    assert "compute_features" not in run.redone
    assert len(qe.lines("results/predictions/qe_en_zh_encdec_pe.test-blind.txt")) == 2


def test_the_beam_costs_that_decoding(nmt):
    state = nmt.status("--config", "seed=1", "nmt={search: {beam: 3}}")[BASELINE]
    assert (
        state.startswith("stale")
        and "setting changed: search.beam (assemble_nmt_model, translate_set)" in state
    )
    nmt.set({"nmt.search.beam": 3})
    run = nmt.run()
    sources = {line for path in nmt.folder.glob("work/text/ug_zh/sets/*e[sv]*/source.txt")
               for line in nmt.lines(path)}  # fmt: skip
    assert (run.trained, sum(run.decoded.values())) == ({}, len(sources))
    assert run.redone <= {"assemble", "translate_text", "submit_nmt", "score_nmt"}


def test_the_qe_rate_costs_qe_training_and_changing_it_back_nothing(qe):
    before = qe.lines(QE)
    rate = qe.experiment.config["qe"]["encdec"]["fine_tuning"]["learning_rate"]
    qe.set({"qe.encdec.fine_tuning.learning_rate": 0.01})
    run = qe.run()
    assert (run.trained, run.decoded) == (QE_UPDATES, {})
    assert qe.lines(QE) != before
    qe.set({"qe.encdec.fine_tuning.learning_rate": rate})
    assert not qe.run().redone
    assert qe.lines(QE) == before


def test_the_estimators_code_costs_qe_training_unless_undone_or_results_are_kept(qe):
    before = qe.lines(QE)
    qe.replace_code("qe/models/estimator.py", ".tanh()", ".relu()")
    assert "code changed" in qe.status()[QE]
    run = qe.run()
    assert (run.trained, run.decoded) == (QE_UPDATES, {}) and qe.lines(QE) != before
    qe.replace_code("qe/models/estimator.py", ".relu()", ".tanh()")
    assert not qe.run().redone and qe.lines(QE) == before
    qe.replace_code("qe/models/estimator.py", "0.1 * spread", "0.2 * spread")
    assert not qe.run("--config", "keep_after_code_change=true").redone
    assert qe.status()[QE] == "done"


def test_a_reworded_message_starts_no_job(nmt):
    nmt.replace_code("files.py", "Put one segment on each line.", "Give one segment a line.")
    nmt.replace_code("training/loop.py", "finished after", "ended after")
    assert "Nothing to be done" in nmt.run().output


def test_the_segmenters_code_costs_no_training_while_it_gives_the_same_pieces(nmt):
    nmt.replace_code("text/thulac.py", '[*lines, ""]', '[*list(lines), ""]')
    run = nmt.run()
    assert "encode_text" in run.redone and not run.trained


def test_a_setting_added_with_a_default_costs_nothing(nmt):
    added = '    added: int = 7\n    """New."""\n'
    for field in ("    label_smoothing: Share\n", "    length_penalty: NonNegativeFloat = 1\n"):
        nmt.replace_code("settings/nmt.py", field, added + field)
    assert "setting changed" not in nmt.status()[BASELINE]
    assert not nmt.run().redone
    nmt.replace_code("settings/nmt.py", added, "")
    assert not nmt.run().redone


def test_forcerun_really_redoes_its_rule_and_nothing_else(nmt):
    run = nmt.run("--forcerun", "train_nmt")
    assert (run.trained, run.redone) == ({"train_nmt/ug_zh.transformer": UPDATES}, {"train"})
    run = nmt.run("--forcerun", "results/predictions/nmt_ug_zh_transformer.dev.txt")
    assert list(run.decoded) == ["translate_set/ug_zh.transformer.dev"]


def test_an_intermediate_file_cut_short_is_restored_before_it_is_read(nmt):
    path = nmt.folder / "work/text/ug_zh/real.target.txt"
    whole = path.read_bytes()
    path.write_bytes(whole[: len(whole) // 2])
    (nmt.folder / "work/nmt/ug_zh/encoded/target.transformer").rename(nmt.folder / "aside")
    run = nmt.run("work/nmt/ug_zh/encoded/target.transformer/real")
    assert "real.target.txt was changed or damaged" in run.output
    assert path.read_bytes() == whole and not run.trained


def test_a_renamed_test_sets_files_are_named_and_freed(either):
    (folder,) = either.data.glob("nmt/ug-zh" if either.target == BASELINE else "qe/en-zh")
    for path in list(folder.glob("test.*")):
        shutil.copy(path, path.with_stem("test.old"))
    either.run()
    made = set(either.folder.glob("results/*/*.test.old.*"))
    mine = either.folder / either.target.replace("/", "/predictions/").replace("tsv", "test2.txt")
    mine.touch()
    for path in list(folder.glob("test.old.*")):
        path.unlink()
    named = {line.split()[0] for line in either.mtloom("status").splitlines() if "orphan" in line}
    assert len(made) >= 2 and {either.folder / name for name in named} == made
    either.run()
    before = set(either.folder.glob("results/**/*"))
    either.mtloom("clean")
    assert before - set(either.folder.glob("results/**/*")) == made and mine.exists()
    assert "Nothing to be done" in either.run().output


def test_training_text_changed_with_its_old_time_and_size_costs_all_after_it(nmt):
    path = nmt.data / "nmt/ug-zh/train.zh"
    old = path.stat()
    path.write_bytes(path.read_bytes().replace("。".encode(), "！".encode()))
    os.utime(path, ns=(old.st_atime_ns, old.st_mtime_ns))
    assert path.stat().st_size == old.st_size
    run = nmt.run()
    assert run.trained == {"train_nmt/ug_zh.transformer": UPDATES}
    assert {"translate_set/ug_zh.transformer.test"} <= set(run.decoded)


def test_more_monolingual_lines_cost_themselves_and_bt_onward(nmt):
    nmt.run(BT)
    added = len(nmt.lines("data/mono/zh.txt")) // 100
    nmt.append("data/mono/zh.txt", "".join(f"这是第{n}个新的句子。\n" for n in range(added)))
    run = nmt.run(BT)
    assert run.trained == {"train_nmt/ug_zh.bt-1": UPDATES}
    back = {job: count for job, count in run.decoded.items() if job.startswith("back_translate")}
    assert sum(back.values()) == added > 0
    assert all(".bt." in job for job in run.decoded.keys() - back.keys())


def test_what_is_current_survives_cleaning(nmt):
    nmt.mtloom("clean")
    assert not nmt.run("--forceall").redone
