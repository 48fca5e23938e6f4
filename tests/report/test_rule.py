"""Which rows the report covers, and when it is rebuilt. Nothing here trains."""

import json
import shutil
from pathlib import Path

import pytest

from experiment import Experiment
from mtloom.files import write_json, write_lines, write_records
from mtloom.recipes.graph import Graph
from mtloom.scoring.results import score_qe
from mtloom.settings.load import load_settings
from mtloom.workflow.data import Data
from mtloom.workflow.report_jobs import ReportJob
from mtloom.workflow.tables import Tables

REPORT = "results/report.html"


@pytest.fixture
def experiment(tmp_path, tiny_data, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Experiment(tmp_path, tiny_data, "maker/encoder")


def plan_of(experiment, *targets):
    settings = load_settings(experiment.config)
    data = Data(settings, experiment.folder)
    graph = Graph(settings, data.folder, experiment.folder)
    return ReportJob(Tables(graph, data, requested=lambda: targets))


def rows_of(experiment, *targets):
    return [Path(path).stem for path in plan_of(experiment, *targets).inputs(None)["also"]]


def test_rows_are_those_on_disk_and_those_asked_for(experiment):
    for row in ("qe_zh_en_encdec", "qe_en_zh_xlmr_pe_aug", "nmt_zh_ug_dynconv", "qe_de_en_xlmr"):
        write_lines(Path(f"results/{row}.tsv"), [])
    assert rows_of(experiment, REPORT, "./results/qe_en_zh_xlmr.tsv") == [
        "qe_en_zh_xlmr",
        "qe_en_zh_xlmr_pe_aug",
        "qe_zh_en_encdec",
        "nmt_zh_ug_dynconv",
    ]


def test_a_table_stands_for_the_rows_that_the_data_allows(experiment):
    assert len(rows_of(experiment)) == len(rows_of(experiment, "all")) == 5 + 5 + 7
    shutil.rmtree(experiment.data / "mono")
    write_lines(Path("results/nmt_ug_zh_bt.tsv"), [])
    assert rows_of(experiment, REPORT, "results/nmt_ug_zh_table.tsv") == [
        "nmt_ug_zh_transformer",
        "nmt_ug_zh_dynconv",
    ]


def test_settings_hold_no_address_or_path(experiment):
    service = {"engine": "http", "model": "maker/model", "url": "http://127.0.0.1/private/v1"}
    experiment.set({"qe.pseudo_pe": service, "mlqe_pe_url": "/private/mirror"})
    experiment.set({"data": str(experiment.data), "qe.encoder": "/private/xlmr"})
    experiment.set({"nmt.rows.llm": service, "nmt.rows.old": {"from": "/private/model"}})
    shown = plan_of(experiment).settings(None)["settings"]
    assert "private" not in json.dumps(shown) and "compute" not in shown
    assert (shown["data"], shown["qe"]["encoder"]) == ("data", "xlmr")
    assert shown["qe"]["pseudo_pe"]["model"] == "maker/model"


def test_a_users_row_is_described_by_its_keys_unless_it_has_a_description(experiment):
    experiment.set({"nmt.rows.bpe": {"like": "dynconv", "units": "bpe", "seeds": 2}})
    experiment.set({"nmt.rows.own": {"like": "bpe", "merges": 9, "about": "Mine."}})
    experiment.set({"nmt.rows.llm": {"engine": "http", "model": "m", "url": "http://127.0.0.1"}})
    rows = plan_of(experiment).settings(None)["rows"]
    assert [rows[f"nmt/ug_zh/{name}"]["about"] for name in ("bpe", "own", "llm")] == [
        "Keys: {like: dynconv, units: bpe}",
        "Mine.",
        "Keys: {engine: http, model: m}",
    ]


def test_curves_say_which_member_is_the_row_and_where_each_starts(experiment):
    lines = plan_of(experiment).settings(None)["lines"]
    starts = {x.name: x.parent for x in lines.values() if x.chart == "ft"}
    assert {f"nmt/ug_zh/{parent}" for parent in starts.values()} <= lines.keys()
    assert starts == {"ft-1 (the row)": "ft_kd-1", "ft-2 (a member)": "ft_kd-2"}


def test_a_fine_tuned_pretrained_model_has_its_curve(experiment):
    experiment.set({"nmt.rows.a": {"from": "maker/model"}, "nmt.rows.b": {"from": "a"}})
    plan = plan_of(experiment)
    assert plan.settings(None)["lines"]["nmt/ug_zh/b"] == ("b", "b", "a")
    assert plan.inputs(None)["curves/nmt/ug_zh/a"] == "work/nmt/ug_zh/pretrained/a/curve.json"


def test_with_no_row_it_says_so(experiment):
    run = experiment.run(REPORT, check=False)
    assert run.status and "nothing to report" in run.output and not run.rules


def test_it_adds_no_job_but_its_own(experiment):
    rows = ["results/qe_en_zh_xlmr_pe.tsv", "results/nmt_ug_zh_ft_kd.tsv"]
    alone, reported = (experiment.run("-n", *rows, *more) for more in ([], [REPORT]))
    assert reported.rules == alone.rules | {"write_report"}
    assert reported.output.count("jobid:") == alone.output.count("jobid:") + 1


def test_it_is_rebuilt_only_when_a_row_is_added_or_changes(experiment):
    def write_row(system, predictions):
        splits = ("dev", "test")
        files = {x: [Path(f"results/predictions/qe_en_zh_{system}.{x}.txt")] for x in splits}
        for (path,) in files.values():
            write_lines(path, predictions)
        rows, truths = (
            {x: Path(f"work/qe/en_zh/sets/{x}/{name}.jsonl") for x in splits}
            for name in ("rows", "labels")
        )
        outputs = f"results/qe_en_zh_{system}.tsv", f"work/qe/en_zh/scores/{system}.json"
        score_qe(system, files, rows, truths, 1, *map(Path, outputs))
        write_json(Path(f"work/qe/en_zh/curves/{system}.xlmr.0.0.json"), {})
        for split in splits:
            write_lines(Path(f"work/qe/en_zh/problems/{system}.{split}.txt"), [""] * 3)

    def run():
        return experiment.run(REPORT, "--allowed-rules", "write_report").rules

    experiment.set({"qe.xlmr.adaptation.updates": 0})
    for split in ("dev", "test"):
        folder = Path("work/qe/en_zh/sets", split)
        write_records(folder / "rows.jsonl", ({"src": x, "mt": x} for x in "abc"))
        write_records(folder / "labels.jsonl", ({"label": x} for x in (1, 2, 3)))
    write_json(
        Path("work/qe/en_zh/sets/train/review.nmt.json"),
        {"rows": 3, "equal_to_post_edit": 0, "equal_to_translation": 0},
    )
    write_json(Path("work/nmt/en_zh/curves/encdec.json"), {})
    write_json(
        Path("work/text/en_zh/cleaning/real.json"),
        {"read": 1, "kept": 1, "dropped": {}, "blind_overlap": 0},
    )
    write_row("xlmr", "123")
    assert run() == {"write_report"} and "| xlmr | 1.0000" in Path("results/report.md").read_text()
    assert run() == set()
    write_row("xlmr", "321")
    assert run() and "| xlmr | -1.0000" in Path("results/report.md").read_text()
    write_row("xlmr_pe", "123")
    assert run() and "+2.0000" in Path(REPORT).read_text()
