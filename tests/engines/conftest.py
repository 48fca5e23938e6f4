"""Tiny random transformers models, with the real tokenisers' classes."""

import json

import pytest
import sentencepiece
import torch
import transformers

SIZES = {"d_model": 8, "encoder_layers": 1, "decoder_layers": 1}
SIZES |= {"encoder_attention_heads": 2, "decoder_attention_heads": 2}
SIZES |= {"encoder_ffn_dim": 8, "decoder_ffn_dim": 8, "pad_token_id": 1, "eos_token_id": 2}
TARGETS = ["cmn", "cmn_Hans", "cmn_Hant", "yue", "srp_Cyrl", "srp_Latn", "fra"]
TASKS = {"translation_en_to_de": {"prefix": "translate English to German: "}}


@pytest.fixture(scope="session")
def spm(tmp_path_factory):
    prefix = tmp_path_factory.mktemp("spm") / "pieces"
    lines = ["he left the old town", "translate English to German: she stays"] * 20
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(lines), model_prefix=prefix, vocab_size=26, minloglevel=2
    )
    return prefix.with_suffix(".model")


@pytest.fixture(scope="session")
def models(tmp_path_factory, spm):
    root = tmp_path_factory.mktemp("models")
    reader = sentencepiece.SentencePieceProcessor(model_file=str(spm))
    pieces = ["<s>", "<pad>", "</s>", "<unk>", *map(reader.id_to_piece, range(3, len(reader)))]
    scored, numbered = [(x, -1.0) for x in pieces], {x: n for n, x in enumerate(pieces)}

    def vocabulary(*more):
        path = root / f"vocab{len(more)}.json"
        path.write_text(json.dumps({x: n for n, x in enumerate([*pieces, *more])}))
        return str(path)

    def save(name, tokenizer, config_class, start=2, **settings):
        torch.manual_seed(0)
        size = max([*tokenizer.get_vocab().values(), *getattr(tokenizer, "id_to_lang_token", ())])
        config = config_class(vocab_size=size + 1, decoder_start_token_id=start, **SIZES | settings)
        transformers.AutoModelForSeq2SeqLM.from_config(config).save_pretrained(root / name)
        tokenizer.save_pretrained(root / name)

    for name, targets in (("marian", TARGETS), ("marian-one", [])):
        words = vocabulary(*(f">>{x}<<" for x in targets))
        marian = transformers.MarianTokenizer(str(spm), str(spm), words)
        save(name, marian, transformers.MarianConfig)
    save("nllb", transformers.NllbTokenizer(vocab=numbered), transformers.M2M100Config)
    save("m2m", transformers.M2M100Tokenizer(vocabulary(), str(spm)), transformers.M2M100Config)
    save("mbart50", transformers.MBart50Tokenizer(vocab=scored), transformers.MBartConfig)
    mbart = transformers.MBartTokenizer(vocab=scored)
    save("mbart", mbart, transformers.MBartConfig, start=mbart.convert_tokens_to_ids("ro_RO"))
    t5 = transformers.T5Tokenizer(vocab=[*scored, ("<extra_id_0>", 0.0)], extra_ids=1)
    t5_sizes = {"d_kv": 4, "d_ff": 8, "num_layers": 1, "num_heads": 2}
    save("t5", t5, transformers.T5Config, task_specific_params=TASKS, **t5_sizes)
    save("t5-bare", t5, transformers.T5Config, **t5_sizes)
    return root
