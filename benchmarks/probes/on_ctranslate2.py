"""`on_ctranslate2.py MODEL TEXT COMPUTE_TYPE` translates with CTranslate2 alone."""

import sys
from pathlib import Path

import ctranslate2
from meter import PLAN, Meter


def translate(model: str, text: str, compute_type: str) -> None:
    meter = Meter("ctranslate2")
    translator = ctranslate2.Translator(model, compute_type=compute_type, intra_threads=1)
    sentences = [line.split() for line in Path(text).read_text().splitlines()]
    meter.wait_for_turn()
    for _ in range(PLAN["stretches"]):
        with meter.stretch(len(sentences)):
            results = translator.translate_batch(sentences, **PLAN["options"])
        meter.command_ended()
    for result in results:
        print(*result.hypotheses[0])
    meter.finish()


if __name__ == "__main__":
    translate(*sys.argv[1:])
