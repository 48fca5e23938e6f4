"""What follows from rows' definitions. Nothing here trains."""

import shutil
from pathlib import Path

import pytest
import yaml

from experiment import PROJECT
from mtloom.corpus.data_folder import DataFolder
from mtloom.errors import UserError
from mtloom.recipes.graph import Graph
from mtloom.settings.load import load_settings
from mtloom.settings.nmt import Search


@pytest.fixture(scope="module")
def data(tiny_data, tmp_path_factory):
    folder = shutil.copytree(tiny_data, tmp_path_factory.mktemp("graph") / "data")
    for lang in ("ug", "zh"):
        shutil.copy(folder / f"nmt/ug-zh/dev.{lang}", folder / f"nmt/ug-zh/train-legal.{lang}")
    return folder


@pytest.fixture
def graph(data, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def make(text):
        made = Graph(load_settings(yaml.safe_load(text) or {}), DataFolder(data), Path())
        made.check()
        return made

    return make


def rows(text):
    return f"nmt: {{rows: {{{text}}}}}"


def corpus(text):
    return f"nmt: {{corpora: {{c: {{{text}}}}}, rows: {{a: {{data: [c]}}}}}}"


def qe_rows(text):
    return f"qe: {{rows: {{{text}}}}}"


@pytest.mark.parametrize(
    ("config", "message"),
    [
        (
            rows("a: {like: dynconf}"),
            r"nmt.rows.a.like: there is no row `dynconf`. Did you mean dynconv",
        ),
        (rows("a: {from: nowhere}"), r"nmt.rows.a: .* no row or model folder `nowhere`"),
        (rows("a: {baseline: b}"), "nmt.rows.a.baseline: there is no row `b`"),
        (rows("a: {baseline: a}"), "its own baseline"),
        (rows("a: {like: b}, b: {like: a}"), "a cycle.*a -> b -> a"),
        (rows("a: {from: b}, b: {from: a}"), "a cycle.*(a -> b -> a|b -> a -> b)"),
        (rows("reverse: {data: [real, distilled]}"), "a cycle.*distilled -> bt -> back"),
        (rows("a: {unit: bpe}"), "nmt.rows.a.unit: there is no such key. Did you mean units"),
        (rows("a: {units: {uig: bpe}}"), "no language `uig`"),
        (rows("a: {units: syllable}"), "`zh` has no unit `syllable`"),
        (rows("a: {training: {update: 3}}"), "nmt.rows.a.training.update: .* Did you mean updates"),
        (rows("a: {training: search}"), "another kind of setting"),
        (rows("a: {architecture: dynconf}"), "no setting `dynconf`. Did you mean dynconv"),
        (rows("a: {architecture: {width: 7}}"), "nmt.rows.a.architecture: width 7"),
        (rows("a: {seeds: 0}"), "nmt.rows.a.seeds"),
        (rows("a: {data: [legal]}"), "no corpus `legal`"),
        (rows("a: {data: [train-legl]}"), "nmt.rows.a: .*`train-legl`.* Did you mean train-legal"),
        (rows("a: {ensemble: [dynconv, bt]}"), "`dynconv` and `bt` have different vocabularies"),
        (rows("a: {from: bt, units: bpe}"), "a row with `from` takes no `units`"),
        (rows("a: {like: ft, architecture: {width: 64}}"), "has the architecture of `ft_kd`"),
        (rows("a: {like: ensemble, data: [real]}"), "a row with `ensemble` takes no `data`"),
        (rows("a: {average: avg}"), "`avg` is not trained here"),
        (rows("a: {predictions: x.txt}"), r"nmt.rows.a.predictions.*split"),
        (rows("a: {predictions: 'x.{split}'}"), "x.dev or x.test"),
        (rows("a: {engine: http, model: m}"), "`url`"),
        (rows("a: {engine: transformers, model: m}, b: {average: a}"), "`a` is no model of ours"),
        (rows("a: {engine: http, url: 'http://x', model: m}, b: {from: a}"), "`a` is a service"),
        (
            rows("a: {from: hub/t5, architecture: dynconv}"),
            "pretrained model takes no `architecture`",
        ),
        (rows("a: {from: hub/t5, search: {sample_from: 3}}"), "only our own models sample"),
        (rows("a: {from: dynconv, prefix: x}"), "our own models takes no `prefix`"),
        (rows("a: {like: dynconv, judge: xlmr, pairs: [ug-zh]}"), "nmt.rows.a: .*qe/ug-zh"),
        (
            rows("a: {like: dynconv, judge: b}")
            + "\n"
            + qe_rows("b: {pseudo_pe: {engine: http, url: 'http://x', model: m}}"),
            "the judge `b` takes its pseudo post-edits from `http`",
        ),
        (rows("a: {like: dynconv, judge: nobody}"), "no row or model folder `nobody`"),
        (
            "nmt: {corpora: {c: {filter: real, judge: xlmr_pe}}, rows: {encdec: {data: [c]}}}",
            "a cycle.*c -> xlmr_pe",
        ),
        (corpus("select: mono"), "`c` has only one side"),
        (corpus("filter: mono, by: dynconv"), "`mono` has only one side"),
        (corpus("filter: back"), "either `by`, for translation rows, or `judge`"),
        (corpus("filter: real, by: a"), "a cycle.*a -> c"),
        (corpus("filter: c, by: dynconv"), "a cycle.*c -> c"),
        (corpus("filter: real, by: bt, keep: 50"), "nmt.corpora.c.keep"),
        (corpus("translate: real, by: bt, keep: 0.5"), "with `translate` takes no `keep`"),
        (corpus("translate: real, by: [bt, ft]"), "name one row"),
        (rows("table: {}"), "this name cannot be used"),
        (rows("a.b: {}"), "this name cannot be used"),
        (rows("a: null"), "nmt.rows.a is empty"),
        (rows("avg: null"), "nmt.rows.ensemble.ensemble: there is no row `avg`"),
        ("nmt: {corpora: {back: {by: dynconv}}}", "`dynconv` cannot translate this text"),
        ("nmt: {corpora: {c: {by: bt}}}", "give one of `back_translate`, `translate`"),
        ("nmt: {engine: fairseq, rows: {a: {from: avg}}}", "fairseq fine-tunes only"),
        (qe_rows("a: {like: xlmr, units: bpe}"), "qe.rows.a.units: there is no such key"),
        (qe_rows("a: {like: encdec, architecture: {layers: 2}}"), "no key `layers` here"),
        (qe_rows("a: {like: xlmr, beside: []}"), "only the joint model"),
        (qe_rows("a: {data: [real, gross]}"), "learns from spoilt rows"),
        (qe_rows("a: {data: [extra]}"), "add `real`"),
        (qe_rows("a: {from: xlmr, training: {updates: 0}}"), "needs `training` with updates"),
    ],
)
def test_a_wrong_row_is_refused_by_name(graph, config, message):
    with pytest.raises(UserError, match=message):
        graph(config)


def test_adding_rows_changes_no_other(graph):
    own = "a: {from: dynconv, data: [train-legal, back]}, b: {average: dynconv}, bt-2: {like: bt}"
    before, after = (graph(config).nmt("ug", "zh") for config in ("", rows(own)))
    assert len(before.models) > 15 and before.models.items() < after.models.items()
    for side, known in before.vocabularies.sides.items():
        assert all(after.vocabularies.sides[side][name] == known[name] for name in known)


def test_overrides_lie_over_the_row_that_it_is_like(graph):
    own = """a: {like: bt, architecture: {dropout: 0.4}, training: {updates: 7}},
             b: {like: a, training: {warmup: '3'}, units: {ug: bpe}}"""
    pair = graph(rows(own)).nmt("ug", "zh")
    first, second = pair.row("b").runs[0].models
    assert (first.training.updates, first.training.warmup, first.training.validate_every) == (
        7,
        3,
        200,
    )
    assert [bool(x.architecture.kernels) for x in (first, second)] == [False, True]
    assert first.architecture.dropout == second.architecture.dropout == 0.4
    assert [pair.vocabularies.unit(*x) for x in first.vocabularies.items()] == ["bpe", "char"]
    assert [pair.baseline(row) for row in ("b", "a", "bt", "ft")] == [
        "a",
        "bt",
        "transformer",
        "ft_kd",
    ]


def test_bt_builds_on_the_baseline_of_its_first_member(graph):
    assert graph("nmt: {members: [dynconv]}").nmt("ug", "zh").baseline("bt") == "dynconv"


def test_another_search_alone_trains_nothing(graph):
    pair = graph(rows("wide: {like: ensemble, search: {beam: 9}}, again: {like: dynconv}")).nmt(
        "ug", "zh"
    )
    assert (pair.row("wide").folders, pair.row("wide").searches[0].beam) == (
        pair.row("ensemble").folders,
        9,
    )
    assert pair.models["again"].seed != pair.models["dynconv"].seed


def test_seeds_carry_on_through_fine_tuning_and_meet_in_an_ensemble(graph):
    own = "a: {seeds: 3}, b: {from: a}, c: {ensemble: b}, d: {like: ensemble, seeds: 2}"
    pair = graph(rows(own)).nmt("ug", "zh")
    assert [run.models[0].parent.name for run in pair.row("b").runs] == ["a", "a.run2", "a.run3"]
    assert [len(run.models) for run in pair.row("c").runs] == [3]
    assert [x.of.name for x in pair.row("d").runs[1].models] == ["ft-1.run2", "ft-2.run2"]
    seeds = [model.seed for model in pair.models.values() if hasattr(model, "seed")]
    assert len(set(seeds)) == len(seeds)


def test_a_vocabulary_grows_only_for_text_that_it_has_not_seen(graph):
    own = (
        "a: {from: bt, data: [train-legal]}, b: {data: [train]}, c: {from: b, data: [train-legal]}"
    )
    models = graph(rows(own)).nmt("ug", "zh").models
    assert models["a-1"].vocabularies == models["ft-2"].vocabularies == models["bt-1"].vocabularies
    assert models["c"].vocabularies == {"source": "c", "target": "c"}


def test_a_corpus_is_tagged_only_for_models_that_read_its_synthetic_side(graph):
    models = (
        graph(rows("again: {like: reverse, data: [real, back, distilled]}")).nmt("ug", "zh").models
    )
    roles = [list(map(models[x].role, models[x].corpora)) for x in ("again-1", "bt-1", "ft_kd-1")]
    assert roles == [["real", "distilled", "back"], ["real", "back"], ["real", "distilled"]]


def test_a_filtered_corpus_keeps_the_role_and_vocabularies_of_the_whole(graph):
    pair = graph("""nmt:
      corpora: {clean: {filter: back, by: [dynconv, reverse]}}
      rows: {a: {like: bt, data: [real, clean]}, both: {ensemble: [a, bt]}}""").nmt("ug", "zh")
    model = pair.models["a-1"]
    assert list(map(model.role, model.corpora)) == ["real", "back"]
    assert model.vocabularies == pair.models["bt-1"].vocabularies
    assert pair.corpora.sieves["clean"].models == {
        "forward": pair.row("dynconv").folders,
        "backward": pair.row("reverse").folders,
    }


def test_a_pretrained_model_is_tuned_in_stages_and_back_translates(graph):
    pair = graph("""nmt:
      corpora: {c: {back_translate: mono, by: b}}
      rows:
        t5: {engine: transformers, model: hub/t5, prefix: "{tgt}: "}
        a: {from: t5, reverse: true, seeds: 2}
        b: {from: a, data: [train-legal]}
        d: {from: hub/t5, data: [real, c]}""").nmt("ug", "zh")
    tuned = pair.pretrained.tuned
    assert tuned["b.run2"].parent is tuned["a.run2"] and tuned["b"].reverse
    assert tuned["a"].parent == tuned["d"].parent == pair.row("t5").outside.model
    assert [tuned[x].told.prefix for x in "abd"] == ["{tgt}: ", "{tgt}: ", None]
    assert pair.corpora["c"].translators[0].model == tuned["b"].path
    assert "d" in pair.scored_rows() and "b" not in pair.scored_rows()


def test_a_missing_folder_beside_others_is_no_hub_name(graph):
    Path("models").mkdir()
    with pytest.raises(UserError, match="no row or model folder `models/may`"):
        graph(rows("a: {from: models/may}"))


def test_a_user_who_sets_a_length_penalty_has_it_tried_first(graph):
    searches = (
        graph("nmt: {best_search: {length_penalty: 2, beam: 3}}")
        .nmt("ug", "zh")
        .row("best")
        .searches
    )
    assert searches == [Search(beam=3, length_penalty=2, match_weight=x) for x in (0, 0.5, 1)]


def test_only_a_search_that_follows_matches_gets_the_training_pairs(graph):
    own = "rows: {a: {like: dynconv, search: {match_weight: 1}}, b: {data: [c]}}"
    made = "corpora: {c: {back_translate: mono, by: reverse, search: {match_weight: 1}}}"
    pair = graph(f"nmt: {{{own}, {made}}}").nmt("ug", "zh")
    plain, following = pair.row("dynconv"), pair.row("a")
    assert following.folders == plain.searched == [pair.with_pairs["a"].plain] != following.searched
    assert pair.row("b") and pair.with_pairs["reverse"].reverse
    assert pair.corpora["c"].translators[0].model.endswith("with_pairs/reverse")


def test_a_table_brings_its_own_rows_baselines_and_loses_what_is_removed(graph):
    made = graph(rows("ensemble: null, mine: {baseline: best}, aside: {table: on_request}"))
    table = made.table_rows(made.nmt("ug", "zh"), lambda row: False)
    assert table == ["transformer", "dynconv", "bt", "ft_kd", "ft", "avg", "best", "mine"]


def test_predictions_that_could_be_either_pairs_join_no_table_unasked(graph):
    Path("kiwi.test").touch()
    own = "a: {predictions: 'kiwi.{split}'}, b: {like: a, pairs: [zh-en]}"
    made = graph(qe_rows(own))
    tables = [made.table_rows(made.qe(*x), lambda row: False)[5:] for x in made.pairs("qe")]
    assert tables == [[], ["a", "b"]]  # as the baseline of `b`
    assert "qe.rows.a needs `pairs` to join the en-zh table unasked." in made.notices()
    assert "qe.rows.b has no zh-en score on dev." in made.notices()


def test_qe_rows_share_features_until_their_predictors_differ(graph):
    own = "a: {like: xlmr, architecture: {hidden: 3}, seeds: 2}, "
    own += "b: {like: xlmr, architecture: {layers: 2}}"
    pair = graph(qe_rows(own)).qe("en", "zh")
    (first,), (second,) = pair.row("a").runs
    ((paper,),), ((shallow,),) = pair.row("xlmr").runs, pair.row("b").runs
    assert first.features == second.features == paper.features != shallow.features
    assert len({run.seed for run in (first, second, paper)}) == 3 and first.estimator.hidden == 3


def test_the_multi30k_recipe_is_the_published_model(graph):
    config = (PROJECT / "recipes/multi30k.yaml").read_text()
    (model,) = graph(config).nmt("en", "zh").row("transformer").runs[0].models
    assert model.of.keep_last == 10 and model.architecture.shared_embeddings
    assert model.of.training.batch_tokens * model.of.training.accumulate == 8192


def test_best_reads_only_pseudo_post_edits_that_the_user_gives(graph, data, tmp_path):
    def engine(made):
        return made.qe("en", "zh").row("best").runs[0][0].engine

    assert engine(graph("")) is None
    assert engine(graph("qe: {pseudo_pe: {engine: nmt}}")) == "nmt"
    folder = shutil.copytree(data, tmp_path / "data") / "qe/en-zh"
    for translations in folder.glob("*.mt"):
        shutil.copy(translations, translations.with_suffix(".pseudo_pe"))
    assert engine(Graph(load_settings({}), DataFolder(tmp_path / "data"), Path())) == "data"
