"""Units that a file states, and their conversion to the body's."""

import re
from functools import cache
from typing import Any

_SI = r"(m|s|sec|rad|N|Nm|kg|Hz|V|A|J|W|Pa|K|met(er|re)s?|seconds?|radians?|1)(\^?-?\d|[²³])?"
_SI_UNIT = re.compile(rf"\s*(-*|{_SI}(\s*[ /*·]\s*{_SI})*)\s*", re.IGNORECASE)
SCALED = (
    r"[µμumcdk]m|(?:milli|centi|kilo)met(?:er|re)s?|ft|feet|inch(?:es)?|in(?=[)\]])|°|deg(?:rees?)?|mrad"
    r"|[µμumn]s(?:ecs?)?|(?:milli|micro|nano)s(?:ec(?:ond)?s?)?|\ufffd[ms]?"
)
"""Outside UTF-8, ° and µ are read as U+FFFD."""
_SCALED_UNIT = re.compile(
    rf"(?:(?<![^\W_])(?<!\d )|^[xyz])({SCALED})[)\].]?$|^({SCALED})_|\b(?:in|units?:?)\s+({SCALED})(?!\w)",
    re.IGNORECASE,
)
"""At either end of a heading, or after "in" or "units", but not as part of a measure such as "50 cm"."""
_AMOUNT = re.compile(r"\s*(\d+\.?\d*(?:e-?\d{1,2})?)?\s*([^\W\d]{1,20}(?:/s)?|°)\s*", re.IGNORECASE)
_SPELLINGS = {"millis": "ms", "micros": "us", "nanos": "ns", "°": "deg", "degs": "deg", "rev": "turn", "revs": "turn"}


def stated_units(text: str, is_heading: bool) -> list[str]:
    """In a heading, whatever stands in brackets is a unit, unless it is an index."""
    if "=" in text:  # A setting that made the file.
        return []
    brackets = re.findall(r"[(\[]([^)\]]*)", text) if is_heading else []
    found = [unit.strip() for unit in brackets if not re.fullmatch(r"[\d\s-]*", unit)]
    return found or ["".join(groups) for groups in _SCALED_UNIT.findall(text)]


def without_unit(heading: str) -> str:
    return _SCALED_UNIT.sub(lambda match: match[0][0] * (match[0][0] in "xyzXYZ"), heading)


def is_plain(unit: str) -> bool:
    """Whether it is an SI unit with no prefix, or none."""
    return bool(_SI_UNIT.fullmatch(unit))


def factor(unit: str, target: str) -> float | None:
    """How many of `target` one `unit` is. None if either is unknown, or they measure different things.

    A plain SI unit is taken to be the body's where that has none. A unit may have a number, like "0.088 deg".
    """
    if unit == target or (is_plain(unit) and target in ("", "ctrl", "quaternion")):
        return 1.0
    own, wanted = _quantity(unit), _quantity(target)
    return float(own.magnitude / wanted.magnitude) if own and wanted and own.units == wanted.units else None


@cache
def _quantity(unit: str) -> Any:
    import pint  # Slow to import, and files in the body's units do without it.

    if not (match := _AMOUNT.fullmatch(unit.lower())):
        return None
    try:
        name = _SPELLINGS.get(match[2], match[2])
        return pint.Quantity(float(match[1] or 1), name).to_root_units()
    except (pint.PintError, ValueError):
        return None
