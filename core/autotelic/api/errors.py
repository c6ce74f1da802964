"""The errors that users meet, and the wording that they share."""

import difflib
import re
from collections.abc import Iterable

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


class InputError(ValueError):
    """A mistake in what the user gave. The message says where, what, and the way out."""


class ContractError(Exception):
    """A component broke the rules of its interface. The message says how to mend it."""


def hint(name: str, valid: Iterable[str]) -> str:
    """A sentence that offers the nearest valid name or, if none is near, all of them."""
    names = {option.lower(): option for option in sorted(valid)}
    if near := difflib.get_close_matches(name[:100].lower(), names, n=1):
        return f'Did you mean "{names[near[0]]}"?'
    return f"Choose from: {', '.join(names.values())}." if names else "There are none."


def printable(text: object) -> str:
    """`text` with its control characters spelt out, so that a terminal shows them and does not obey them."""
    return _CONTROLS.sub(lambda match: ascii(match[0])[1:-1], str(text))
