"""The paper's further methods, and each source of pseudo post-edits, through the real rules."""

import csv
import re
import shutil

import numpy as np
import pytest
import torch
import transformers

from mtloom import QualityEstimator, UserError
from mtloom.files import read_json, write_json, write_records
from mtloom.job import Job
from mtloom.qe.inference import predict
from mtloom.settings.training import Compute
from service import fails, says, serving

KEY = "secret-key-123"
MODEL = "results/models/qe_en_zh_xlmr_pe"


@pytest.fixture(scope="module")
def lab(new_experiment):
    """One folder for several tests, so that XLM-R's features are computed once."""
    experiment = new_experiment()
    for name in ("nmt", "mono", "qe/zh-en"):
        shutil.rmtree(experiment.data / name)
    return experiment


def test_a_target_that_lacks_data_is_refused_before_any_job(lab):
    run = lab.run("results/qe_en_zh_ensemble.tsv", check=False)
    assert (run.status, run.rules) == (1, set())
    assert "data/nmt/en-zh/train.en" in run.output and "Traceback" not in run.output


def test_a_service_is_paid_once_and_its_key_goes_nowhere(lab, monkeypatch, tmp_path):
    monkeypatch.setenv("MTLOOM_API_KEY", KEY)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    sources = {x for name in ("train", "dev") for x in lab.lines(f"data/qe/en-zh/{name}.src")}
    with serving() as server:
        lab.set({"qe.pseudo_pe": {"engine": "http", "url": server.url, "model": "m"}})
        lab.set({"qe.seeds": 2, "qe.best_checkpoints": 2})
        output = lab.run(MODEL).output
        assert sorted(request[0] for request in server.requests) == sorted(sources)
        files = [path for path in lab.folder.rglob("*") if path.is_file()]
        assert KEY not in output and not any(KEY.encode() in path.read_bytes() for path in files)

        with pytest.raises(UserError, match="repeat that address"):
            QualityEstimator(lab.folder / MODEL).estimate(["new"], ["新"])
        estimator = QualityEstimator(lab.folder / MODEL, service=server.url)
        found = [estimator.estimate(["new"], ["新"], given) for given in (None, None, ["NEW"])]
        assert found[0] == found[1] == found[2]
        assert len(server.requests) == len(sources) + 1

        server.always = lambda request: says("新的")
        again = QualityEstimator(lab.folder / MODEL, service=server.url, ask_again=True)
        mended = [each.estimate(["new"], ["新"]) for each in (again, again, estimator)]
        assert mended == [estimator.estimate(["new"], ["新"], ["新的"])] * 3 != found
        assert len(server.requests) == len(sources) + 2

    # Two seeds, and the two best checkpoints of each.
    texts = {"src": ["he left"], "mt": ["他走了"], "pseudo_pe": ["他走了"]}
    assert len(np.unique(estimator.scorers[0].committee.judge(texts).scores)) == 4


def test_a_run_goes_on_without_a_filtered_sentence_and_the_review_counts_it(lab):
    sources = lab.lines("data/qe/en-zh/train.src")
    with serving() as server:
        server.faults[sources[0]] = [fails(400, "Blocked by the content filter.")]
        lab.set({"qe.pseudo_pe": {"engine": "http", "url": server.url, "model": "m"}})
        output = lab.run("work/qe/en_zh/sets/train/review.http.json").output
    assert f"{sources[0]!r}: the service gave HTTP 400 (Blocked by the content filter.)" in output
    review = read_json(lab.folder / "work/qe/en_zh/sets/train/review.http.json")
    assert review["unusable"] == sources.count(sources[0])


def test_the_datas_engine_is_never_replaced_silently(lab):
    lab.set({"qe.pseudo_pe": {}, "qe.seeds": 1, "qe.best_checkpoints": 1})
    for name in ("train", "dev"):
        shutil.copy(lab.data / f"qe/en-zh/{name}.pe", lab.data / f"qe/en-zh/{name}.pseudo_pe")
    assert (
        "the set `test` in data/qe/en-zh has none"
        in lab.run("results/qe_en_zh_xlmr_pe.tsv", check=False).output
    )
    lab.run(MODEL)
    with pytest.raises(UserError, match="Add a `pseudo_pe` column"):
        QualityEstimator(lab.folder / MODEL).estimate(["new"], ["新"])


def save_t5(folder, tiny_xlmr, **settings):
    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny_xlmr)
    sizes = {"d_model": 8, "d_kv": 4, "d_ff": 8, "num_layers": 1, "num_heads": 2} | settings
    config = transformers.T5Config(
        vocab_size=len(tokenizer), decoder_start_token_id=5, pad_token_id=1, eos_token_id=2, **sizes
    )
    torch.manual_seed(0)
    engine = transformers.T5ForConditionalGeneration(config).eval()
    for part in (engine, tokenizer):
        part.save_pretrained(folder)
    return engine, tokenizer


def test_a_transformers_engine_travels_in_the_model_folder(lab, tiny_xlmr):
    engine, tokenizer = save_t5(lab.folder / "t5-en-zh", tiny_xlmr)
    lab.set(
        {
            "qe.pseudo_pe": {
                "engine": "transformers",
                "model": "t5-{src}-{tgt}",
                "search": {"beam": 1},
            }
        }
    )
    lab.run(MODEL)
    shutil.rmtree(lab.folder / "t5-en-zh")

    inputs = tokenizer("he left", return_tensors="pt")
    expected = tokenizer.decode(
        engine.generate(**inputs, max_new_tokens=3 * inputs.input_ids.size(1) + 16)[0],
        skip_special_tokens=True,
    )
    estimator = QualityEstimator(lab.folder / MODEL, precision="fp32")
    made, given, other = (
        estimator.estimate(["he left"], ["他走了"], x) for x in (None, [expected], [""])
    )
    assert made == given != other


def test_a_model_folder_gives_its_engine_the_prefix_that_it_was_trained_with(
    lab, tiny_xlmr, caplog
):
    tasks = {"translation_en_to_zh": {"prefix": "he said: "}}
    save_t5(lab.folder / "t5", tiny_xlmr, task_specific_params=tasks)
    settings = {"engine": "transformers", "model": "t5", "search": {"beam": 1}}

    def prefix(folder):
        caplog.clear()
        with caplog.at_level("INFO", "mtloom"):
            QualityEstimator(folder, precision="fp32").estimate(["he left"], ["他走了"])
        return "".join(re.findall(r"given the prefix '(.*)'", caplog.text))

    lab.set({"qe.pseudo_pe": settings | {"prefix": "to {tgt}: ", "languages": {"zh": "Han"}}})
    assert "the prefix 'to Han: '" in lab.run(MODEL).output
    assert prefix(lab.folder / MODEL) == "to Han: "

    lab.set({"qe.pseudo_pe": settings})
    assert "the prefix 'he said: '" in lab.run(MODEL).output
    assert prefix(lab.folder / MODEL) == "he said: "

    old = shutil.copytree(lab.folder / MODEL, lab.folder / "made-by-0.2.0")
    manifest = read_json(old / "model.json")
    del manifest["pseudo_pe"]["prefix"], manifest["pseudo_pe"]["languages"]
    write_json(old / "model.json", manifest)
    assert prefix(old) == ""


def test_one_csv_of_post_edits_gives_the_best_row_and_a_model_that_marks_words(
    new_experiment, mtloom, tmp_path
):
    experiment = new_experiment()
    columns = [experiment.lines(f"data/qe/en-zh/train.{name}") for name in ("src", "mt", "pe")]
    shutil.rmtree(experiment.data)
    (table := experiment.data / "qe/en-zh/train.csv").parent.mkdir(parents=True)
    with table.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file, delimiter=";").writerows(
            [("SRC", "MT", "PE"), *zip(*columns, strict=True)]
        )
    assert "has no dev set" in experiment.run("results/qe_en_zh_best.tsv").output
    model = experiment.folder / "results/models/qe_en_zh_best"
    assert read_json(model / "model.json")["pseudo_pe"] is None
    lines = mtloom("estimate", model, "--words", "-i", table).stdout.splitlines()
    assert len(lines) == len(columns[0])
    assert all(
        0 <= float(score) <= 1 and words[0] == "["
        for score, words in (x.split("\t") for x in lines)
    )

    # Every model names gross errors for the report, and only a joint one changes their scores.
    write_records(tmp_path / "rows", [{"src": columns[0][0], "mt": ""}])
    files = {name: tmp_path / name for name in ("rows", "predictions", "tags", "problems")}
    for row in ("best", "xlmr"):
        folder, job = model.with_name(f"qe_en_zh_{row}"), Job(tmp_path, Compute(), 0)
        predict(model=folder, pseudo_pe=[], precision="fp32", job=job, **files)
        assert files["problems"].read_text() == "empty\n"
        worst = read_json(folder / "guard.json")["worst"]
        assert (float(files["predictions"].read_text()) == pytest.approx(worst)) == (row == "best")
