"""The saved file: a zip of ``model.json`` and the parts that it names."""

import io
import json
import math
import os
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import IO, Any, Literal
from zipfile import ZipFile, is_zipfile

import sklearn

from evenhand.core import InputError, PathLike, __version__, check_number, quoted, visible, warn, whole_file
from evenhand.models.base import BaseModel, fitted_attributes
from evenhand.models.persistence.archive import MAX_MEGABYTES, check_size, checked_parts, member, packed, unpacked_size
from evenhand.models.persistence.foreign import check_trusted, types_to_trust
from evenhand.models.persistence.reader import Reader
from evenhand.models.persistence.upgrades import FORMAT_VERSION
from evenhand.models.persistence.writer import Writer

_FORMAT = "evenhand-model"
_MANIFEST = "model.json"
_FOREIGN = ".skops"


def save(model: BaseModel, path: PathLike | IO[bytes]) -> None:
    """Write a fitted model, whole or not at all. The file holds no pickle and, unless it warns, no training rows.

    Parameters
    ----------
    model : estimator
        One of Evenhand's fitted models. If it wraps your own estimator, that needs the ``skops`` extra.
    path : str, path or binary file
        The file to write, such as ``model.evenhand``. One that is already open is left open.

    Examples
    --------
    >>> import evenhand as eh
    >>> X = {"sex": ["F", "M"] * 20, "years": list(range(40))}
    >>> y = ["no"] * 20 + ["yes"] * 20
    >>> model = eh.UnawareClassifier("sex", estimator="logistic").fit(X, y)
    >>> eh.save(model, "model.evenhand")
    """
    if not isinstance(model, BaseModel):
        raise InputError(f"save(model, path) takes one of Evenhand's models; got a {type(model).__name__}.")
    if not fitted_attributes(model):
        raise InputError(f"This {type(model).__name__} has not been fitted, so there is nothing to save.")
    writer = Writer()
    manifest = {
        "format": _FORMAT,
        "format_version": FORMAT_VERSION,
        "evenhand_version": __version__,
        "scikit_learn_version": sklearn.__version__,
        "model": writer.encode(model),
    }
    members = {_MANIFEST: json.dumps(manifest, indent=1, allow_nan=False).encode(), **writer.members}
    with _opened(path, "wb") as file:
        file.write(contents := packed(members))
    with ZipFile(io.BytesIO(contents)) as archive:
        if (megabytes := math.ceil(_whole_size(archive) / 1e6)) > MAX_MEGABYTES:
            warn(f"This model is above the usual limit. To load it: evenhand.load(path, max_megabytes={megabytes}).")
    for caveat in sorted(writer.caveats):
        warn(caveat)
    if needed := types_to_trust(data for name, data in members.items() if name.endswith(_FOREIGN)):
        warn(f"To load this model, its types must be named as trusted: evenhand.load(path, trusted={needed}).")


def load(path: PathLike | IO[bytes], *, trusted: Collection[str] = (), max_megabytes: float = MAX_MEGABYTES) -> Any:
    """Read a model that `save` wrote. Checksums detect damage to it, but are no signature.

    Parameters
    ----------
    path : str, path or binary file
        The file to read. One that is already open is left open.
    trusted : list of str, default=()
        Types in a wrapped estimator that may be loaded although they could run code. The error for such a file lists
        them.
    max_megabytes : float, default=500
        A file that would unpack to more is refused before it is unpacked.

    Returns
    -------
    estimator
        The fitted model, which decides as it did when it was saved.

    Examples
    --------
    >>> import evenhand as eh
    >>> X = {"sex": ["F", "M"] * 20, "years": list(range(40))}
    >>> y = ["no"] * 20 + ["yes"] * 20
    >>> model = eh.UnawareClassifier("sex", estimator="logistic").fit(X, y)
    >>> eh.save(model, "model.evenhand")
    >>> eh.load("model.evenhand").predict({"years": 35}).tolist()
    ['yes']
    """
    name = quoted(path if isinstance(path, str | os.PathLike) else getattr(path, "name", "the file"))
    check_number("max_megabytes", max_megabytes, 0, strict=True)
    contents = _zip_in(path, name, max_megabytes)
    manifest: dict[str, Any] = {}
    try:
        with ZipFile(contents) as archive:
            check_size(unpacked_size(archive), max_megabytes)
            manifest = _checked_manifest(archive)
            check_size(_whole_size(archive), max_megabytes)
            # All parts at once, so that one message lists every type.
            check_trusted(_foreign_parts(archive), trusted)
            reader = Reader(archive, manifest["format_version"], trusted)
            model = reader.decode(manifest["model"])
        if not isinstance(model, BaseModel) or not fitted_attributes(model):
            raise ValueError("it holds no fitted model")
    except InputError as error:
        raise InputError(f"Cannot load {name}. {error}") from error
    except Exception as error:
        # zipfile, json, numpy and skops each have errors of their own for damage, and all mean the same here.
        cause = visible(str(error))[:300] or type(error).__name__
        raise InputError(
            f"{name} is damaged: {cause}. Use another copy, or fit the model again.{_other_versions(manifest)}"
        ) from error
    if reader.has_foreign_parts and manifest.get("scikit_learn_version") != sklearn.__version__:
        warn(f"The model wraps an estimator that may decide differently here.{_other_versions(manifest)}")
    return model


@contextmanager
def _opened(path: PathLike | IO[bytes], mode: Literal["rb", "wb"]) -> Iterator[IO[bytes]]:
    """A path is written whole or not at all. A file that is open already is left open."""
    if not isinstance(path, str | os.PathLike):
        if isinstance(path, io.TextIOBase) or not hasattr(path, "read" if mode == "rb" else "write"):
            raise InputError(f'Give a path, or a file that was opened with "{mode}"; got a {type(path).__name__}.')
        yield path
        return
    try:
        with whole_file(path) if mode == "wb" else nullcontext(Path(path)) as target, target.open(mode) as file:
            yield file
    except OSError as error:
        raise InputError(f"Cannot {'read' if mode == 'rb' else 'write'} {quoted(path)}: {error.strerror}.") from error


def _zip_in(path: PathLike | IO[bytes], name: str, max_megabytes: float) -> io.BytesIO:
    with _opened(path, "rb") as file:
        if file.read(2) != b"PK":
            raise InputError(
                f"{name} is not an Evenhand model. Give what `evenhand fit` or save() wrote, from its start."
            )
        contents = io.BytesIO()
        contents.write(b"PK")
        while contents.tell() <= max_megabytes * 1e6 and (block := file.read(2**20)):
            contents.write(block)
    try:
        check_size(contents.tell(), max_megabytes)
    except InputError as error:
        raise InputError(f"Cannot load {name}. {error}") from None
    if not is_zipfile(contents):
        raise InputError(f"{name} is damaged: it is cut short. Use another copy, or fit the model again.")
    return contents


def _foreign_parts(archive: ZipFile) -> Iterator[bytes]:
    return (member(archive, name) for name in archive.namelist() if name.endswith(_FOREIGN))


def _whole_size(archive: ZipFile) -> int:
    """A wrapped estimator is a zip of its own."""
    inner = (unpacked_size(ZipFile(io.BytesIO(data))) - len(data) for data in _foreign_parts(archive))
    return unpacked_size(archive) + sum(inner)


def _checked_manifest(archive: ZipFile) -> dict[str, Any]:
    """Checksums came with format 3. A newer format may keep them otherwise, so its number is read first."""
    manifest = _manifest(archive)
    checked = checked_parts(archive)
    parts = {name for name in archive.namelist() if name == _MANIFEST or re.fullmatch(r"parts/\w+\.\w+", name)}
    if manifest["format_version"] >= 3 and (unchecked := parts - checked):
        raise ValueError(f"its part {quoted(min(unchecked))} has no checksum")
    return manifest


def _manifest(archive: ZipFile) -> dict[str, Any]:
    manifest = None
    if _MANIFEST in archive.namelist():
        with archive.open(_MANIFEST) as file:
            # Seeking unpacks a block at a time, so padding is found before it can fill the memory.
            file.seek(-min(16, archive.getinfo(_MANIFEST).file_size), os.SEEK_END)
            if not file.read().rstrip().endswith(b"}"):
                raise ValueError(f"{_MANIFEST} is cut short or padded")
        manifest = json.loads(member(archive, _MANIFEST))
    if not isinstance(manifest, dict) or manifest.get("format") != _FORMAT:
        raise InputError("It is not an Evenhand model. Give a file written by `evenhand fit` or save().")
    version = manifest["format_version"]
    if not isinstance(version, int) or version < 1:
        raise ValueError("it has no valid format version")
    if version > FORMAT_VERSION:
        raise InputError(
            f"It comes from a newer Evenhand, in format {version}, and this one reads up to format {FORMAT_VERSION}. "
            "Upgrade Evenhand."
        )
    return manifest


def _other_versions(manifest: dict[str, Any]) -> str:
    running = {
        "evenhand_version": ("Evenhand", __version__),
        "scikit_learn_version": ("scikit-learn", sklearn.__version__),
    }
    return "".join(
        f" It was saved with {name} {visible(str(manifest[key]))}, and this is {version}."
        for key, (name, version) in running.items()
        if manifest.get(key, version) != version
    )
