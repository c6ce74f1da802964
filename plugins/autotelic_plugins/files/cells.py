"""What the text of one cell of a CSV file means."""

import re

from autotelic_plugins.files.units import SCALED

NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?", re.IGNORECASE | re.ASCII)
BLANK = re.compile(r"|[+-]?nan|<?n/?a>?|#n/a", re.IGNORECASE)
"""An empty cell, as NumPy, pandas, R and spreadsheets write it."""
NO_NUMBER = re.compile(r"[+-]?(nan|inf|n/?a)|#\S+", re.IGNORECASE)
COMMENT = re.compile(r"#(\s|$)")  # But not a spreadsheet's error value, such as #DIV/0!.
LABEL = re.compile(r"#\s+\d+")
THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
UNIT = re.compile(rf"[(\[]?(m|s|rad|-*|{SCALED})[)\]]?")
"""A cell of a row that holds the columns' units, or a rule under the header."""


def name_of(heading: str) -> str:
    """ "Joint 0 (rad)" as "joint_0"."""
    return "_".join(re.findall(r"[^\W\d_]+|\d+", re.split(r"[(\[]", heading.lower())[0]))
