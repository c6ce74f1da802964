"""Finds a model's files, and reads it from them. A stored run's copy of the model finds the run's own copies."""

import hashlib
import os
import re
import zipfile
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import mujoco
from attrs import define, field
from lxml import etree

from autotelic import InputError

MAX_BYTES = 200_000_000
_ELSEWHERE = "_elsewhere"
"""Beside a stored model, the folder for the files that it names by an absolute path or by their ROS package."""
_FOLDERS = ("meshdir", "texturedir", "assetdir")
_PACKAGE_PATHS = {"ROS_PACKAGE_PATH": "", "AMENT_PREFIX_PATH": "share"}


@define
class ModelFiles:
    """`places` has each file that was found so far, by the path at which a copy of the model would look for it."""

    path: Path
    places: dict[Path, Path] = field(init=False, factory=dict)
    document: Any = field(init=False, default=None)
    """The model's XML, unless it is an archive."""
    _served: dict[str, Path] = field(init=False, factory=dict)

    def __attrs_post_init__(self) -> None:
        if self.path.is_dir():
            raise InputError(f"model: {self.path} is a folder. Name the MJCF or URDF file in it.")
        if self.path.suffix.lower() == ".mjb":
            raise InputError(
                f"model: {self.path.name} is compiled, and only one version of MuJoCo can open it, so a stored run "
                "would not last. Name the file that it was compiled from."
            )
        self.places[self.path] = self.path
        if not zipfile.is_zipfile(self.path):
            self.document = _parse(self.path)

    @property
    def is_urdf(self) -> bool:
        return self.document is not None and self.document.tag.rpartition("}")[2] == "robot"

    def read_mjcf(self) -> tuple[mujoco.MjSpec, mujoco.MjVfs]:
        """The model, and the files to compile it with where they are not on the disk under their own names."""
        if self.document is not None:
            self._gather(self.path, self.document, near=True)
        name = str(self.path)
        if self.path.suffix != (suffix := ".mjz" if self.document is None else ".xml"):  # MuJoCo goes by the suffix.
            self._served[name := name + suffix] = self.path
        files = mujoco.MjVfs()
        for served, file in self._served.items():
            files[served] = file.read_bytes()
        return mujoco.MjSpec.from_file(name, vfs=files), files

    def find_mesh(self, reference: str, folder: str) -> Path | None:
        """The file that a URDF names: by a path from itself or from `folder`, an absolute one, or package://NAME/.

        A package, or a path from another computer, is looked for in the folders above the model and where ROS says.
        """
        scheme, _, rest = unquote(reference).replace("\\", "/").rpartition("://")
        path = Path(re.sub(r"^\$\(find ([^)]*)\)", r"\1", rest))
        if scheme in ("", "file") and not path.is_absolute():
            for place in (self.path.parent / folder / path, self.path.parent / path):
                if not Path(folder).is_absolute() and (found := self._near(place)):
                    return found
        parts = path.parts[1:] if path.is_absolute() else path.parts
        packages = [
            Path(entry, below)
            for variable, below in _PACKAGE_PATHS.items()
            for entry in os.environ.get(variable, "").split(os.pathsep)
            if entry
        ]
        # The longest match comes first, since two robots may well have a mesh of one name.
        endings = (Path(*parts[first:]) for first in range(len(parts)))
        guesses = (top / ending for ending in endings for top in (*self.path.parents, *packages))
        named = self.path.parent / folder / path
        return self._far(
            reference, [named, named.with_name(path.name), self.path.parent / folder / path.name, *guesses]
        )

    def _gather(self, model: Path, document: Any, near: bool) -> None:
        """Note every file that MuJoCo may mean by a name in this model. The choice among them is left to MuJoCo."""
        sheets = [(model, document, near)]
        for path, root, own in sheets:
            for name in root.xpath("//include/@file"):
                for place, file, close in self._found({(model.parent, near), (path.parent, own)}, [Path(name)]):
                    if all(os.path.normpath(place) != os.path.normpath(other) for other, *_ in sheets):
                        sheets.append((place, _parse(file), close))
        compilers = [compiler for _, root, _ in sheets for compiler in root.iter("compiler")]
        folders = {"", *(compiler.get(key, "") for compiler in compilers for key in _FOLDERS)}
        stripped = any(compiler.get("strippath") == "true" for compiler in compilers)
        for path, root, own in sheets:
            for name in root.xpath("//*[not(self::include)]/@*[starts-with(name(), 'file')]"):
                given = Path(name.replace("\\", "/"))
                names = [
                    Path(folder, ending) for folder in folders for ending in [given, Path(given.name)][: 1 + stripped]
                ]
                known = {*self.places.values()}
                for place, file, close in self._found({(model.parent, near), (path.parent, own)}, names):
                    if name.getparent().tag == "model" and file not in known and not zipfile.is_zipfile(file):
                        self._gather(place, _parse(file), close)

    def _found(self, starts: set[tuple[Path, bool]], names: list[Path]) -> Iterator[tuple[Path, Path, bool]]:
        """For each name from each start: its path, the file, and whether relative paths lead there from the model."""
        for (start, near), name in product(starts, names):
            place, close = start / name, near and not name.is_absolute()
            plain = os.path.normpath(place)
            if file := self._near(place) if close else self._far(plain, [Path(plain)]):
                if file != Path(plain):
                    self._served[plain] = file
                yield place, file, close

    def _near(self, place: Path) -> Path | None:
        """MuJoCo takes ".." off a path before it follows any link."""
        if not (file := Path(os.path.normpath(place))).is_file():
            return None
        self.places[place] = file
        return file

    def _far(self, reference: str, guesses: list[Path]) -> Path | None:
        digest = hashlib.sha256(reference.encode()).hexdigest()[:12]
        place = self.path.parent / _ELSEWHERE / f"{digest}-{Path(reference).name}"
        if file := next(filter(os.path.isfile, [place, *guesses]), None):
            self.places[place] = file
        return file


def _parse(path: Path) -> Any:
    """Leniently, as MuJoCo and ROS do: many published files have an undeclared prefix, or "--" in a comment."""
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"model: {path.name} is larger than {MAX_BYTES:,} bytes, the limit for a model's XML.")
    parser = etree.XMLParser(recover=True, resolve_entities=False, remove_comments=True, huge_tree=True)
    if not (text := path.read_bytes().strip()) or (root := etree.fromstring(text, parser)) is None:
        raise InputError(f"model: {path.name} holds no XML. Name an MJCF or URDF file.")
    if any(fault.type_name == "ERR_TAG_NOT_FINISHED" for fault in parser.error_log):
        raise InputError(f"model: {path.name} ends before its XML does. The file may have been cut short.")
    return root
