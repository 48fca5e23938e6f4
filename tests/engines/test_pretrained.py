"""What is each family of models given?"""

import shutil

import pytest
import sentencepiece
import torch
import transformers
from tokenizers import Tokenizer

from mtloom.engines import pretrained
from mtloom.engines.language_names import candidates
from mtloom.errors import UserError
from mtloom.files import write_lines
from mtloom.job import Job
from mtloom.memories import Memories
from mtloom.qe.encoder.fetching import import_encoder
from mtloom.qe.encoder.layout import TOKENIZER
from mtloom.settings.nmt import Search
from mtloom.text.languages import language
from mtloom.training.device import choose_device

pytestmark = pytest.mark.filterwarnings("ignore:Recommended")


def engine(folder, pair, **settings):
    device = choose_device("cpu", "fp32")
    return pretrained.Pretrained(folder, *pair.split("-"), Search(beam=1), device, **settings)


def tokens(engine):
    """What the model reads for one sentence, and what it writes."""
    generate, seen = engine.model.generate, []

    def watched(**arguments):
        seen.extend([arguments["input_ids"], generate(**arguments)])
        return seen[-1]

    engine.model.generate = watched
    list(engine(["he left"]))
    return [engine.tokenizer.convert_ids_to_tokens(ids[0].tolist()) for ids in seen]


@pytest.mark.parametrize(
    ("name", "pair", "settings", "source", "start"),
    [
        ("nllb", "ru-ro", {}, "rus_Cyrl", ["</s>", "ron_Latn"]),
        ("nllb", "ug-zh", {}, "uig_Arab", ["</s>", "zho_Hans"]),
        ("nllb", "et-ne", {}, "est_Latn", ["</s>", "npi_Deva"]),
        ("nllb", "en-zh", {"languages": {"zh": "zho_Hant"}}, "eng_Latn", ["</s>", "zho_Hant"]),
        ("nllb", "ks-zh_Hant", {}, "kas_Arab", ["</s>", "zho_Hant"]),
        (
            "nllb",
            "ks_Deva-zh",
            {"languages": {"zho": "zho_Hant"}},
            "kas_Deva",
            ["</s>", "zho_Hant"],
        ),
        ("mbart50", "ro-ja", {}, "ro_RO", ["</s>", "ja_XX"]),
        ("mbart", "en-ru", {}, "en_XX", ["ru_RU"]),
        ("mbart", "en-de", {"keep_start": True}, "en_XX", ["ro_RO", "de_DE"]),
        ("m2m", "ru-nb", {}, "__ru__", ["</s>", "__no__"]),
    ],
)
def test_a_model_of_many_languages_is_told_both(models, name, pair, settings, source, start):
    read, written = tokens(engine(models / name, pair, **settings))
    assert source in read and written[: len(start)] == start


@pytest.mark.parametrize(
    ("name", "pair", "settings", "text"),
    [
        ("marian", "en-zh", {}, ">>cmn_Hans<< he left"),
        ("marian", "en-fr", {}, ">>fra<< he left"),
        ("marian", "en-sr", {"languages": {"sr": "srp_Latn"}}, ">>srp_Latn<< he left"),
        ("marian-one", "en-de", {}, "he left"),
        ("t5", "en-de", {}, "translate English to German: he left"),
        ("t5", "en-zh", {"prefix": "to {tgt}: ", "languages": {"zh": "han"}}, "to han: he left"),
        ("t5-bare", "en-zh", {"prefix": ""}, "he left"),
    ],
)
def test_a_source_gets_the_prefix_that_its_model_needs(
    models, tmp_path, name, pair, settings, text
):
    pretrained.fetch_model(str(models / name), tmp_path)
    started = engine(tmp_path, pair, **settings)
    assert tokens(started)[0] == [*started.tokenizer.tokenize(text), "</s>"]


@pytest.mark.parametrize(
    ("name", "pair", "settings", "message"),
    [
        ("marian", "en-sr", {}, "several tokens for `sr`.*languages.*: srp_Cyrl, srp_Latn\\."),
        ("marian", "en-de", {}, "no token for `de`.*cmn_Hans"),
        ("nllb", "en-no", {}, "several tokens for `no`.*: nno_Latn, nob_Latn\\."),
        ("mbart50", "en-zh_Hant", {}, "no exact token for `zh_Hant`.*: zh_CN\\."),
        ("nllb", "en-zh", {"languages": {"zh": "zho_Latn"}}, "for `zho_Latn`.*zho_Hans"),
        ("mbart50", "ug-zh", {}, "no token for `ug`"),
        ("t5", "en-zh", {}, "only for en-de. Set `prefix`"),
        ("t5-bare", "en-de", {}, "Set `prefix`"),
    ],
)
def test_a_direction_that_is_not_clear_is_refused(models, name, pair, settings, message):
    with pytest.raises(UserError, match=message):
        engine(models / name, pair, **settings)


def test_every_language_of_nllb_and_mbart_is_found():
    nllb = transformers.models.nllb.tokenization_nllb.FAIRSEQ_LANGUAGE_CODES
    mbart = transformers.models.mbart50.tokenization_mbart50.FAIRSEQ_LANGUAGE_CODES
    for names in (nllb, mbart):
        assert [x for x in names if x not in candidates(language(x).code, names)[0]] == []
    expected = {"ar": "arb_Arab", "fa": "pes_Arab", "ko": "kor_Hang", "ps": "pbt_Arab"}
    expected |= {"tl": "tgl_Latn", "tw": "twi_Latn", "mn": "khk_Cyrl", "zh_Hant": "zho_Hant"}
    assert {x: candidates(x, nllb)[0] for x in expected} == {x: [y] for x, y in expected.items()}


@pytest.mark.parametrize(("lang", "name"), [("yue", "zh"), ("ms", "ind"), ("hr", "bos_Latn")])
def test_a_relative_does_not_stand_in_for_a_language(lang, name):
    assert candidates(lang, [name]) == ([], [name])


def test_short_of_gpu_memory_batches_shrink_and_then_the_remedy_is_named(models):
    started, lines = engine(models / "marian-one", "en-de"), [f"he {x}" for x in "adefghilmn"]
    expected, generate, room = next(started(lines)), started.model.generate, 3

    def cramped(**arguments):
        if len(arguments["input_ids"]) > room:
            raise torch.OutOfMemoryError
        return generate(**arguments)

    started.model.generate = cramped
    parts = list(started(lines))
    assert [len(part) for part in parts] == [2] * 5
    assert {line: text for part in parts for line, text in part.items()} == expected
    room = 0
    with pytest.raises(UserError, match=r"single sentence.*--device cpu"):
        list(started(lines))


def test_a_model_too_large_for_the_gpu_names_the_remedy(models, monkeypatch):
    def full(*arguments):
        raise torch.OutOfMemoryError

    monkeypatch.setattr(transformers.MarianMTModel, "to", full)
    with pytest.raises(UserError, match=r"does not fit.*--device cpu"):
        engine(models / "marian-one", "en-de")


def test_another_prefix_or_a_job_afresh_translates_again(models, tmp_path, caplog):
    write_lines(tmp_path / "text", ["he left"])
    call = {"model": models / "t5", "text": tmp_path / "text", "src": "en", "tgt": "de"}
    call |= {"search": Search(beam=1), "precision": "fp32", "translation": tmp_path / "out"}
    counts = []
    for prefix, afresh in ((None, None), (None, None), ("", None), (None, "1"), (None, "1")):
        caplog.clear()
        with caplog.at_level("INFO", "mtloom"):
            job = Job(tmp_path, memories=Memories(tmp_path / "memories", afresh=afresh))
            pretrained.translate_text(**call, prefix=prefix, job=job)
        counts.append(caplog.text.count("Translating 1 sentences"))
    assert counts == [1, 0, 1, 1, 0]


def without_tokeniser(model, folder, *more):
    folder.mkdir()
    for name in ("config.json", "model.safetensors", *more):
        shutil.copy(model / name, folder)
    return folder


@pytest.mark.parametrize("more", [(), ("tokenizer_config.json",)])
@pytest.mark.parametrize("name", ["t5", "marian", "nllb", "m2m", "mbart50"])
def test_an_engine_without_tokeniser_files_is_refused(models, tmp_path, name, more):
    folder = without_tokeniser(models / name, tmp_path / "bare", *more)
    with pytest.raises(UserError, match=r"transformers model: .*tokeniser files"):
        pretrained.fetch_model(str(folder), tmp_path / "engine")


@pytest.mark.parametrize("more", [(), ("tokenizer_config.json",)])
def test_an_encoder_without_tokeniser_files_is_refused(tiny_xlmr, tmp_path, more):
    folder = without_tokeniser(tiny_xlmr, tmp_path / "bare", *more)
    with pytest.raises(UserError, match=r"qe\.encoder: .*has no tokeniser files"):
        import_encoder(str(folder), None, tmp_path / "encoder")


def test_an_encoder_with_only_a_sentencepiece_model_loads(tiny_xlmr, spm, tmp_path):
    folder = without_tokeniser(tiny_xlmr, tmp_path / "bare")
    shutil.copy(spm, folder / "sentencepiece.bpe.model")
    import_encoder(str(folder), None, tmp_path / "encoder")
    found = Tokenizer.from_file(str(tmp_path / "encoder" / TOKENIZER)).encode("she left the town")
    pieces = sentencepiece.SentencePieceProcessor(model_file=str(spm)).encode("she left the town")
    assert found.ids == [0, *(number + 1 for number in pieces), 2]  # fairseq's offset


def test_a_sentence_past_the_models_length_is_translated_in_parts(models, monkeypatch):
    monkeypatch.setattr(pretrained, "MAX_PIECES", 12)
    marian, sentence = engine(models / "marian-one", "en-de"), "he left the old town she stays"
    marian.model.generate = lambda input_ids, **_: input_ids
    assert len(marian.source_ids([sentence])[0]) > 12
    assert next(marian([sentence, "he"])) == {sentence: sentence, "he": "he"}
