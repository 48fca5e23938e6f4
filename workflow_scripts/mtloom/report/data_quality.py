"""What cleaning dropped, and whether the pseudo post-edits are sound."""

from pathlib import Path

from mtloom.files import read_json
from mtloom.qe.pseudo_pe import SUSPICIOUS_SHARE
from mtloom.report.document import Cell, Files, Part, Table, sentence, share
from mtloom.text.languages import split_pair

FINDINGS = {
    "equal_to_post_edit": ("the human post-edit", "If made from it, they leak the label."),
    "equal_to_translation": ("the translation", "They add nothing: use another engine."),
}


def cleaning(reports: Files) -> Part:
    """`reports` is keyed by `src_tgt/NAME` for parallel text, and `src_tgt/mono.LANG`."""
    tables = [_dropped(key, path) for key, path in reports.items()]
    return Part("Cleaning", "What was dropped from the training text, and why.", tables)


def pseudo_pe_review(reviews: Files) -> Part:
    """`reviews` is keyed by engine."""
    text = "A pseudo post-edit is another engine's translation of the source."
    return Part("Pseudo post-edits", text, [_review(*each) for each in reviews.items()])


def leaks(reviews: Files) -> dict[str, float]:
    """For each suspicious engine, the share of its pseudo post-edits that equal the post-edit."""
    counts = {engine: read_json(path) for engine, path in reviews.items()}
    shares = {engine: x["equal_to_post_edit"] / x["rows"] for engine, x in counts.items()}
    return {engine: x for engine, x in shares.items() if x >= SUSPICIOUS_SHARE}


def _review(engine: str, path: Path) -> Table:
    counts = read_json(path)
    rows: list[list[Cell | str]] = []
    for key, (other, meaning) in FINDINGS.items():
        suspicious = counts[key] >= SUSPICIOUS_SHARE * counts["rows"]
        verdict = Cell(f"Suspicious. {meaning}", strong=True) if suspicious else "Not suspicious."
        rows.append([other, share(counts[key], counts["rows"]), verdict])
    if unusable := counts.get("unusable"):  # version 0.2.0 did not count these
        finding = "Unusable: the engine gave no translation, so these rows have none."
        rows.append(["nothing", share(unusable, counts["rows"]), Cell(finding, strong=True)])
    caption = f"The pseudo post-edits of {counts['rows']:,} training rows, from the engine {engine}"
    note = f"Spaces, punctuation and case are ignored. {SUSPICIOUS_SHARE:.0%} is suspicious."
    return Table(caption, ["Equal to", "Rows", "Finding"], "nrp", rows, note)


def _dropped(key: str, path: Path) -> Table:
    pair, text = key.split("/")
    is_mono = text.startswith("mono.")
    languages = [text.removeprefix("mono.")] if is_mono else split_pair(pair)
    report = read_json(path)
    rows: list[list[Cell | str]] = []
    for reason, count in report["dropped"].items():
        if count:
            sides = report["examples"][reason][0].split("\t", len(languages) - 1)
            rows.append(
                [
                    reason,
                    share(count, report["read"]),
                    *map(sentence, sides, languages, strict=True),
                ]
            )
    notes = []
    if unused := [reason for reason, count in report["dropped"].items() if not count]:
        notes.append(f"None dropped as: {', '.join(unused)}.")
    if report["blind_overlap"]:
        notes.append(f"{report['blind_overlap']:,} kept lines match a blind test set.")
    name = "-".join(languages) + (" monolingual text" if is_mono else " parallel text")
    name += "" if is_mono or text == "real" else f", {text}"
    return Table(
        f"{name}: kept {report['kept']:,} of {report['read']:,} lines",
        ["Reason", "Dropped", *(f"Example ({lang})" for lang in languages)],
        "nr" + "p" * len(languages),
        rows,
        " ".join(notes),
    )
