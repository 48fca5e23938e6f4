"""Choosing among a language's variants, such as zh-CN and zh-TW, for a folder."""

from collections.abc import Mapping, Sequence

from mtloom.text.languages import Language

Languages = tuple[Language, Language]


def side_of(found: Language | None, pair: Sequence[Language]) -> int | None:
    """Which of the pair a language is. The script decides only between two of one language."""
    sides = [at for at, each in enumerate(pair) if found and each.base == found.base]
    same = [at for at in sides if found and pair[at].script == found.script]
    return next(iter(same or sides), None)


def closest[Key](variants: Mapping[Key, Language], wanted: Language) -> list[Key]:
    """Those in the wanted script, and of them those of the wanted region, where there are such.

    One without a region comes first.
    """
    keys = sorted(variants, key=lambda key: variants[key].region is not None)
    keys = [key for key in keys if variants[key].script == wanted.script] or keys
    if wanted.region:
        own = [key for key in keys if variants[key].region == wanted.region]
        general = [key for key in keys if not variants[key].region]
        return own + general or keys
    return keys


def best[Key](variants: Mapping[Key, Language], wanted: Language) -> list[Key]:
    """One, unless the choice is open."""
    keys = closest(variants, wanted)
    is_open = keys and variants[keys[0]].region not in (None, wanted.region)
    return [key for key in keys if is_open or variants[key] == variants[keys[0]]]
