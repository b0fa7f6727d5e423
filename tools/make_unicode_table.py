"""Make the table of `pivotmark.units.unicode` from ICU's copy of Unicode 17.0.

    python tools/make_unicode_table.py OUT.npz      # needs NumPy, and PyICU built on ICU 78

Stored marks depend on the table, so this is for checking it, never for updating it.
"""

import sys

import icu
import numpy as np

VERSION = "17.0"
HANGUL_SYLLABLES = range(0xAC00, 0xD7A4)
SURROGATES = range(0xD800, 0xE000)


def properties(point: int) -> tuple[str, str, bool, bool]:
    char, prop = icu.Char, icu.UProperty
    category = char.getPropertyValueName(
        prop.GENERAL_CATEGORY, char.charType(point), icu.UPropertyNameChoice.SHORT_PROPERTY_NAME
    )
    return (
        category,
        icu.Script.getScript(point).getShortName(),
        bool(char.hasBinaryProperty(point, prop.DEFAULT_IGNORABLE_CODE_POINT)),
        bool(char.hasBinaryProperty(point, prop.EXTENDED_PICTOGRAPHIC)),
    )


def runs() -> dict[str, np.ndarray]:
    rows = [properties(point) for point in range(0x110000)]
    starts = [point for point, row in enumerate(rows) if not point or row != rows[point - 1]]
    category, script, ignorable, pictographic = zip(*(rows[start] for start in starts), strict=True)
    categories, category_index = np.unique(category, return_inverse=True)
    scripts, script_index = np.unique(script, return_inverse=True)
    return {
        "run_lengths": np.diff([*starts, len(rows)]).astype(np.int32),
        "categories": categories,
        "category": category_index.astype(np.uint8),
        "scripts": scripts,
        "script": script_index.astype(np.uint8),
        "ignorable": np.array(ignorable),
        "pictographic": np.array(pictographic),
    }


def mapping(name: str, function) -> dict[str, np.ndarray]:
    changed = {
        point: mapped
        for point in range(0x110000)
        if point not in HANGUL_SYLLABLES and point not in SURROGATES
        if (mapped := str(function(chr(point)))) not in (chr(point), "")
    }
    return {
        f"{name}_gaps": np.diff([0, *changed]).astype(np.int32),
        f"{name}_lengths": np.array([len(mapped) for mapped in changed.values()], np.uint8),
        f"{name}_values": np.array([ord(c) for c in "".join(changed.values())], np.uint32),
    }


def main(path: str) -> None:
    if icu.UNICODE_VERSION != VERSION:
        sys.exit(f"this ICU carries Unicode {icu.UNICODE_VERSION}; the table is of {VERSION}")
    checker = icu.SpoofChecker()
    np.savez_compressed(
        path,
        **runs(),
        **mapping("compatible", icu.Normalizer2.getNFKCInstance().normalize),
        **mapping("decomposed", icu.Normalizer2.getNFDInstance().normalize),
        **mapping("case_folded", lambda text: icu.UnicodeString(text).foldCase()),
        **mapping("prototype", lambda text: checker.getSkeleton(0, text)),
    )


if __name__ == "__main__":
    main(sys.argv[1])
