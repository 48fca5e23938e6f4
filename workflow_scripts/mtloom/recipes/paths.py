"""Where intermediate files live. Rules use these as patterns, and `at` fills them in."""

from typing import Any

from mtloom.corpus.names import in_path

TEXT = "work/text/{src}_{tgt}"
TEXT_SET = TEXT + "/sets/{split}"
TEXT_SIDE = TEXT + "/{text}.{side}.txt"
CLEANING = TEXT + "/cleaning/{text}.json"
MONO_CLEANING = TEXT + "/cleaning/mono.{side}.json"
NMT = "work/nmt/{src}_{tgt}"
CODEC = NMT + "/codecs/{side}.{vocabulary}"
ENCODED = NMT + "/encoded/{side}.{vocabulary}/{text}"
NMT_MODEL = NMT + "/models/{name}"
CHECKPOINTS = NMT + "/checkpoints/{name}"
NMT_CURVE = NMT + "/curves/{name}.json"
ENSEMBLE = NMT + "/ensembles/{name}"
WITH_PAIRS = NMT + "/with_pairs/{name}"
TUNED = NMT + "/pretrained/{name}/model"
TUNED_CURVE = NMT + "/pretrained/{name}/curve.json"
TRIAL = NMT + "/trials/{system}/{trial}.txt"
CHOSEN = NMT + "/trials/{system}/chosen.json"
PAIRED = NMT + "/{corpus}/pairs.txt"
DOMAIN = NMT + "/{corpus}/domain.bin"
SHARD = NMT + "/{corpus}/{share}.{shard}"
QE = "work/qe/{src}_{tgt}"
QE_SET = QE + "/sets/{split}"
PSEUDO_PE = QE_SET + "/pseudo_pe.{engine}.txt"
REVIEW = QE_SET + "/review.{engine}.json"
ADAPTED = QE + "/{adapted}"
ADAPTATION_CURVE = QE + "/curves/{adapted}.json"
FEATURES = QE + "/features/{name}"
FOLDS = QE + "/folds/{name}.json"
QE_RUN = QE + "/runs/{system}/{kind}.{fold}.{repeat}"
QE_CURVE = QE + "/curves/{system}.{kind}.{fold}.{repeat}.json"
STACK = QE + "/stacks/{system}"
MARKED = QE + "/tags/{system}.{split}.txt"
PROBLEMS = QE + "/problems/{system}.{split}.txt"
ENCODER = "work/{encoder}"
GIVEN = "work/{task}/{src}_{tgt}/given/{name}"
FETCHED = "work/{task}/{src}_{tgt}/{fetched}"
SCORES = "work/{task}/{src}_{tgt}/scores/{system}.json"
ROW = "{task}_{src}_{tgt}_{system}"
NMT_ROW = "nmt_{src}_{tgt}_{system}"
QE_ROW = "qe_{src}_{tgt}_{system}"
TAGS = f"results/predictions/{QE_ROW}.{{split}}.tags"


def at(pattern: str, wildcards: Any, **values: object) -> str:
    filled = dict(wildcards.items()) | values
    return pattern.format(**{name: in_path(str(value)) for name, value in filled.items()})


def predictions_of(row: str) -> str:
    return f"results/predictions/{row}.{{split}}.txt"


def run_name(row: str, run: int) -> str:
    """A row's first run has the row's own name."""
    return row if run == 1 else f"{row}.run{run}"
