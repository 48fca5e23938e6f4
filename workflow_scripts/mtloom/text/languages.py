"""What a language is: its code, its names and its script. The facts are CLDR's and Unicode's."""

import re
from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass
from functools import cache, cached_property

import regex

from mtloom.errors import UserError

HAN = "\u3007\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"
ARABIC_LETTERS = "\u0621-\u064a\u066e-\u06d3\u06d5"
# The next two go in a set of the `regex` package. SA is Thai, Lao, Khmer, Burmese and their kin.
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Bopomofo}\p{Yi}\p{Tibetan}\p{Line_Break=SA}"
_RIGHT_TO_LEFT = r"\p{Bidi_Class=R}\p{Bidi_Class=AL}"
# What `Language.code` looks like in a path. A pair is two of them, with `_` between.
# The lookahead keeps a script from being read as the start of a row's name.
CODE = "[a-z]{2,3}(?:_[A-Z][a-z]{3}|(?!_[A-Z][a-z]{3}_))"

# Subtags of CCMT, Windows, FLORES-101 and gettext that BCP 47 lacks.
_SUBTAGS = {
    "chs": "hans",
    "cht": "hant",
    "simpl": "hans",
    "trad": "hant",
    "latin": "latn",
    "cyrillic": "cyrl",
}
_CODES = {"uy": "ug", "tgl": "tl", "twi": "tw", "hbs": "sh"}
# CLDR makes Tagalog Filipino, Dari Persian, and so on. Corpora and models keep them apart.
_KEPT_APART = {"tl": "fil", "tw": "ak", "prs": "fa", "swc": "sw", "cnr": "sr-ME", "sh": "sr-ME"}
_NO_LANGUAGE = ("und", "mul", "mis", "zxx")
# Short Chinese names that CLDR lacks.
_NAMES = {
    "维语": "ug",
    "维文": "ug",
    "汉语": "zh",
    "汉文": "zh",
    "蒙语": "mn",
    "蒙文": "mn",
    "简体": "zh",
    "繁体": "zh_Hant",
    "繁體": "zh_Hant",
}
# ISO 15924 has codes for mixtures and styles that Unicode does not.
_UNICODE_SCRIPTS = {
    "Hans": "Hani",
    "Hant": "Hani",
    "Jpan": "Hani Hira Kana",
    "Hrkt": "Hira Kana",
    "Kore": "Hang Hani",
    "Aran": "Arab",
}


@dataclass(frozen=True)
class Language:
    base: str
    """The shortest ISO 639 code, such as `zh`."""
    script: str | None
    """The ISO 15924 code, such as `Hans`. None if neither the spelling nor CLDR gives one."""
    region: str | None = None

    @cached_property
    def code(self) -> str:
        """As in paths, results and model folders. A script is named only if it is unusual."""
        usual = self.script == _usual_script(self.base)
        return self.base if usual else f"{self.base}_{self.script}"

    @property
    def tag(self) -> str:
        """The code as BCP 47 and HTML write it."""
        return self.code.replace("_", "-")

    @property
    def name(self) -> str:
        """In English."""
        import langcodes

        return langcodes.Language.get(self.tag, normalize=False).display_name()

    @property
    def synonyms(self) -> list[str]:
        """The code, and then the other bare codes that mean the same: `de`, `deu` and `ger`."""
        from langcodes.data_dicts import LANGUAGE_REPLACEMENTS, NORMALIZED_MACROLANGUAGES

        others = sorted({*LANGUAGE_REPLACEMENTS, *NORMALIZED_MACROLANGUAGES} - {self.code})
        found = ((x, _by_code(x)) for x in others if x.isalpha())
        return [self.code, *(x for x, same in found if same and same.code == self.code)]

    @property
    def has_own_rules(self) -> bool:
        """Whether normalising brings all its text to one script's standard letters."""
        return self.code in ("ug", "zh")

    @cached_property
    def scripts(self) -> tuple[str, ...]:
        """Those that its text may be in. Plain `sr` or `mn` covers each that some country uses."""
        from langcodes.data_dicts import LIKELY_SUBTAGS

        if not self.script:
            return ()
        if self.code != self.base or self.has_own_rules:
            return (self.script,)
        in_a_country = re.compile(f"{self.base}-[A-Z]{{2}}").fullmatch
        others = (likely.split("-")[1] for x, likely in LIKELY_SUBTAGS.items() if in_a_country(x))
        return tuple(dict.fromkeys([self.script, *others]))

    @cached_property
    def letters(self) -> str:
        """The characters of `scripts`, for a set of the `regex` package."""
        return "".join(map(script_letters, self.scripts))

    @cached_property
    def uses_spaces(self) -> bool:
        """Whether spaces part its words."""
        return self.script == "Kore" or not _mostly(self.script, UNSPACED)

    @cached_property
    def direction(self) -> str:
        return "rtl" if _mostly(self.script, _RIGHT_TO_LEFT) else "ltr"


def language(spelling: str) -> Language:
    """The language of a code in any usual spelling, such as `zh-TW`, `uig_Arab` or `deu`."""
    if found := _by_code(spelling):
        return found
    named = _by_name(spelling)
    advice = (
        f"For {named.name}, write `{named.code}`."
        if named
        else "Use an ISO 639 code such as `de` or `deu`, or `qaa` for a language that has none."
    )
    raise UserError(f"No language has the code `{spelling}`. {advice}")


def find_language(text: str, among: Iterable[str] | None = None) -> Language | None:
    """The language that a code or a name means: `de-AT`, `German`, `Deutsch` or `德语`.

    Many plain words are some language's code or name: id, no, mt, src, tgt, label. So give `among`,
    the codes that are expected. Only their languages are then found, though in any script.
    """
    bases = None if among is None else {language(code).base for code in among}
    for read in (_by_code, _by_name):
        if (found := read(text)) and (bases is None or found.base in bases):
            return found
    return None


def by_code[T](values: Mapping[str, T]) -> dict[str, T]:
    """A setting for each language, whichever way its keys spell them."""
    return {language(spelling).code: value for spelling, value in values.items()}


def split_pair(pair: str) -> list[str]:
    """The codes in a name from a path, such as `ug_Latn_zh`."""
    return re.findall(CODE, pair)


def main_script(text: str) -> str | None:
    """The ISO 15924 code of the script that most of the text's letters belong to."""
    from langcodes.data_dicts import ALL_SCRIPTS

    letters = "".join(regex.findall(r"\p{L}+", text))
    counts = {
        script: len(regex.findall(own, letters))
        for script in sorted(ALL_SCRIPTS - _UNICODE_SCRIPTS.keys())
        if (own := script_letters(script))
    }
    return max(counts, key=counts.__getitem__) if any(counts.values()) else None


def script_letters(script: str | None) -> str:
    """For a set of the `regex` package. Empty for a script that Unicode lacks."""
    names = _UNICODE_SCRIPTS.get(script or "", script or "").split()
    letters = "".join(rf"\p{{Script={name}}}" for name in names)
    try:
        regex.compile(letters)
    except regex.error:
        return ""
    return letters


@cache
def _by_code(spelling: str) -> Language | None:
    import langcodes

    first, *others = re.split("[-_@]", spelling.strip().lower())
    if not re.fullmatch("[a-z]{2,3}", first) or first in _NO_LANGUAGE:
        return None
    first = _CODES.get(first, first)
    try:
        tag = langcodes.Language.get("-".join([first, *(_SUBTAGS.get(x, x) for x in others)]))
    except ValueError:
        return None
    if not tag.is_valid() or tag.extlangs:
        return None
    base = first if first in _KEPT_APART else tag.prefer_macrolanguage().language or first
    region = None if tag.territory == "XX" else tag.territory  # mBART's "anywhere"
    script = _usual_script(base, region)
    is_part_of_usual = (tag.script, script) in (("Hang", "Kore"), ("Hani", "Hans"))
    if tag.script and not script_letters(tag.script):
        return None
    return Language(base, script if is_part_of_usual else tag.script or script, region)


def _by_name(text: str) -> Language | None:
    name = " ".join(re.split(r"[\s_(),（）-]+", text.casefold())).strip()
    if not name.replace("\u200c", "").isprintable():
        return None
    if name in _NAMES:
        return _by_code(_NAMES[name])
    if code := _named("language", name):
        return _by_code(code)
    words = name.split(" ")
    for cut in range(min(len(words), 4) - 1, 0, -1):  # Portuguese (Brazil), Uyghur (Latin)
        whole, kind = _by_name(" ".join(words[:cut])), " ".join(words[cut:])
        if whole and (subtag := _named("script", kind) or _named("territory", kind)):
            return _by_code(f"{whole.base}-{subtag}")
    return None


def _named(category: str, name: str) -> str | None:
    """Only whole names: langcodes.find would also take `German notes` for German."""
    from language_data.names import get_trie_value, normalize_name

    for speakers in ("en", "zh", "und"):
        names = _names(category, speakers)
        if normalize_name(name) in names:
            return str(get_trie_value(names, normalize_name(name)))
    return None


@cache
def _names(category: str, speakers: str) -> Container[str]:
    from language_data.names import data_filename, load_trie

    return load_trie(data_filename(f"trie/{speakers}/name_to_{category}.marisa"))


def _usual_script(base: str, region: str | None = None) -> str | None:
    """Unlike langcodes' `maximize`, this does not guess Latin for a language that CLDR lacks."""
    from langcodes.data_dicts import DEFAULT_SCRIPTS, LIKELY_SUBTAGS

    base = _KEPT_APART.get(base, base)
    likely = LIKELY_SUBTAGS.get(f"{base}-{region}") or LIKELY_SUBTAGS.get(base)
    return likely.split("-")[1] if likely else DEFAULT_SCRIPTS.get(base)


@cache
def _mostly(script: str | None, kind: str) -> bool:
    """Whether most of a script's letters in the first two planes are of this kind."""
    if not (letters := script_letters(script)):
        return False
    planes = "".join(map(chr, range(0x20000)))
    own = "".join(regex.findall(rf"(?V1)[[{letters}]&&\p{{L}}]+", planes))
    return 2 * len(regex.sub(f"[{kind}]+", "", own)) < len(own)
