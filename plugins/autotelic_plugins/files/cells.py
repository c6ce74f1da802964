"""What the text of one cell of a CSV file means."""

import re

NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?", re.IGNORECASE | re.ASCII)
BLANK = re.compile(r"|[+-]?nan|<?n/?a>?|#n/a", re.IGNORECASE)
"""An empty cell, as NumPy, pandas, R and spreadsheets write it."""
NO_NUMBER = re.compile(r"[+-]?(nan|inf|n/?a)|#\S+", re.IGNORECASE)
COMMENT = re.compile(r"#(\s|$)")  # But not a spreadsheet's error value, such as #DIV/0!.
LABEL = re.compile(r"#\s+\d+")
THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
UNIT = re.compile(r"[(\[]?(m|s|rad|-*)[)\]]?")
"""A cell of a row that holds the columns' units, or a rule under the header."""
_SI = r"(m|s|sec|rad|N|Nm|kg|Hz|V|A|J|W|Pa|K|met(er|re)s?|seconds?|radians?|1)(\^?-?\d|[²³])?"
_SI_UNIT = re.compile(rf"\s*(-*|{_SI}(\s*[ /*·]\s*{_SI})*)\s*", re.IGNORECASE)
_SCALED = (
    r"([µμmcdk]m|(milli|centi|kilo)met(er|re)s?|ft|feet|inch(es)?|in(?=[)\]])|°|deg(rees?)?|mrad"
    r"|[µμmn]s(ec)?|(milli|micro|nano)seconds?|\ufffd[ms]?)"
)
"""Outside UTF-8, ° and µ are read as U+FFFD."""
_SCALED_UNIT = re.compile(
    rf"((?<![^\W_])(?<!\d )|^[xyz]){_SCALED}[)\].]?$|^{_SCALED}_|\b(in|units?:?)\s+{_SCALED}(?!\w)", re.IGNORECASE
)
"""At either end of a heading, or after "in" or "units", but not as part of a measure such as "50 cm"."""


def name_of(heading: str) -> str:
    """ "Joint 0 (rad)" as "joint_0"."""
    return "_".join(re.findall(r"[^\W\d_]+|\d+", re.split(r"[(\[]", heading.lower())[0]))


def names_a_unit(text: str, is_heading: bool) -> bool:
    """Whether it names a unit other than a plain SI one. In a heading, whatever stands in brackets is a unit."""
    if "=" in text:  # A setting that made the file.
        return False
    brackets = re.findall(r"[(\[]([^)\]]*)", text) if is_heading else []
    return bool(_SCALED_UNIT.search(text)) or not all(map(_SI_UNIT.fullmatch, brackets))
