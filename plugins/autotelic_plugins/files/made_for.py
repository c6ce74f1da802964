"""The line in a data file that says which body it was made for."""

import hashlib
import re
from pathlib import Path
from urllib.parse import quote, unquote

from autotelic import Bundled, Upgrading
from autotelic.scenarios import parameters_of

_NOISES = ("noise", "sensor_noise")


def made_for(body: object) -> str:
    """A line with no comma or quote in it, so that it survives a spreadsheet."""
    return "# made for: " + " ".join(f"{key}={value}" for key, value in traits(body).items() if key not in _NOISES)


def differences(notes: str, body: object) -> list[str]:
    """How `body` differs from the one that `notes` name. Noise does not count, and a file that names none fits all."""
    if not (match := re.search(r"made for: (.*)", notes)):
        return []
    recorded, today = dict(re.findall(r"(\w+)=([^\s,;]*)", match[1])), traits(body)
    today = {key: value for key, value in today.items() if key not in _NOISES}
    if recorded.get("body") != today["body"]:
        return [f"the body is {today['body']}, not {recorded.get('body')}"]
    defaults = {key: _text(spec.default) for key, spec in parameters_of(type(body)).items()}
    # What a parameter was before it existed is its default, unless the body itself brings old values up to date.
    before = (today if isinstance(body, Upgrading) else defaults) | recorded
    return [
        unquote(f"{key} is {value}, not {before.get(key)}") for key, value in today.items() if value != before.get(key)
    ]


def traits(body: object) -> dict[str, str]:
    """The body's class and parameters, with each file as a hash of its contents."""
    found = {"body": type(body).__name__}
    for key, spec in parameters_of(type(body)).items():
        if not spec.needs:
            value = getattr(body, key, None)
            if isinstance(value, Path):
                files = [value, *(body.companions() if isinstance(body, Bundled) else ())]
                value = hashlib.sha256(b"".join(_contents(file) for file in files if file.is_file())).hexdigest()[:12]
            found[key] = _text(value)
    return found


def _contents(file: Path) -> bytes:
    """Git gives a text file other line ends on Windows. It takes one with no zero byte for text."""
    data = file.read_bytes()
    return data if b"\0" in data else data.replace(b"\r\n", b"\n")


def _text(value: object) -> str:
    return quote(str(list(value) if isinstance(value, tuple) else value), safe="")
