"""CCMT's XML: source sets, and the reference sets that belong to them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from mtloom.errors import UserError
from mtloom.formats.markup import one_line, xml_events

Segments = Iterator[tuple[str, str, str]]  # each one's document, id and text


@dataclass(frozen=True)
class Segment:
    id: str
    text: str


@dataclass(frozen=True)
class Document:
    docid: str
    segments: list[Segment]


@dataclass(frozen=True)
class SourceSet:
    """The attributes are spelled as in the file, as a submission must repeat them."""

    setid: str
    srclang: str
    trglang: str
    documents: list[Document]


def read_source_set(path: Path, encoding: str = "utf-8") -> SourceSet:
    attributes = set_attributes(path, encoding, "srcset")
    segments = _unique(path, xml_segments(path, encoding, "srcset"))
    documents = [
        Document(docid, [Segment(key, text) for _, key, text in members])
        for docid, members in groupby(segments, key=lambda entry: entry[0])
    ]
    setid, srclang, trglang = (attributes.get(key, "") for key in ("setid", "srclang", "trglang"))
    return SourceSet(setid, srclang, trglang, documents)


def align(
    source: Path, segments: Segments, references: Mapping[Path, Segments]
) -> Iterator[tuple[str, list[str]]]:
    """Each source segment with its references, found by document and segment id."""
    found: dict[tuple[str, str], list[str]] = defaultdict(list)
    for path, its_segments in references.items():
        for docid, key, text in _with_ids(path, its_segments):
            found[docid, key].append(text)
    expected = max(map(len, found.values()), default=1) if references else 0
    names = ", ".join(map(str, references))
    for docid, key, text in _unique(source, segments):
        texts = found.pop((docid, key), [])
        if len(texts) != expected:
            raise UserError(
                f"{names}: {_place(docid, key)} of {source} has {len(texts)} references, "
                f"not {expected}. Add it, or correct the ids."
            )
        yield text, texts
    if found:
        raise UserError(
            f"{names}: {_place(*next(iter(found)))} is not in {source}. "
            "Check that both files belong to one set."
        )


def set_attributes(path: Path, encoding: str, tag: str) -> dict[str, str]:
    """The attributes of the opening `srcset` or `refset`. Only the file's head is read."""
    for _, element in xml_events(path, encoding):
        if element.tag == tag:
            return dict(element.attrib)
        if element.tag == "seg":
            break
    raise UserError(f"{path} does not begin with <{tag}>. Is it the right file under that name?")


def xml_segments(path: Path, encoding: str, tag: str) -> Segments:
    set_attributes(path, encoding, tag)
    docid = ""
    for event, element in xml_events(path, encoding):
        if event == "start" and element.tag == "doc":
            docid = element.get("docid", "").strip()
        elif event == "end" and element.tag == "seg":
            yield docid, element.get("id", "").strip(), one_line("".join(element.itertext()), path)
            element.clear()


def _with_ids(path: Path, segments: Segments) -> Segments:
    for docid, key, text in segments:
        if not key:
            raise UserError(f'{path}: the segment {text[:40]!r} has no id. Add id="N" to it.')
        yield docid, key, text


def _unique(path: Path, segments: Segments) -> Segments:
    seen = set()
    for docid, key, text in _with_ids(path, segments):
        if (docid, key) in seen:
            raise UserError(f"{path}: {_place(docid, key)} occurs twice. Give each its own id.")
        seen.add((docid, key))
        yield docid, key, text


def _place(docid: str, segment_id: str) -> str:
    return f"segment {segment_id!r} of document {docid!r}"
