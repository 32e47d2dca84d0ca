"""The zip around a saved model: its size when unpacked, and a checksum of each part.

The checksums detect damage. They are no signature: whoever can change a part can change its checksum too.
"""

import hashlib
import io
from collections.abc import Mapping
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from evenhand.core import InputError, quoted

#: The most that a file may unpack to, unless `load` is told otherwise.
MAX_MEGABYTES = 500
#: In the layout of ``sha256sum``, which can check an unpacked file.
CHECKSUMS = "SHA256SUMS"


def packed(members: Mapping[str, bytes]) -> bytes:
    sums = "".join(f"{hashlib.sha256(data).hexdigest()}  {name}\n" for name, data in members.items())
    # zipfile seeks backwards as it writes, which a compressed or appending file does not allow.
    with ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, data in {**members, CHECKSUMS: sums.encode()}.items():
            # A bare ZipInfo has a fixed date, so the same model gives the same bytes.
            archive.writestr(ZipInfo(name), data, ZIP_DEFLATED)
    return buffer.getvalue()


def unpacked_size(archive: ZipFile) -> int:
    return sum(info.file_size for info in archive.infolist())


def check_size(n_bytes: int, max_megabytes: float) -> None:
    if n_bytes > max_megabytes * 1e6:
        raise InputError(
            f"It would unpack to more than the limit of {max_megabytes:,g} MB. If the model really is that large, "
            "raise the limit with evenhand.load(path, max_megabytes=...)."
        )


def member(archive: ZipFile, name: str) -> bytes:
    """No more is unpacked than the zip's directory states."""
    with archive.open(name) as file:
        return file.read(archive.getinfo(name).file_size + 1)


def checked_parts(archive: ZipFile) -> set[str]:
    """The parts that have a checksum. Raise ValueError if one is missing or has changed, without holding it whole."""
    lines = member(archive, CHECKSUMS).decode().splitlines() if CHECKSUMS in archive.namelist() else []
    expected = {name: checksum for checksum, _, name in (line.partition("  ") for line in lines)}
    if absent := expected.keys() - set(archive.namelist()):
        raise ValueError(f"its part {quoted(min(absent))} is missing")
    for name, checksum in expected.items():
        with archive.open(name) as file:
            if hashlib.file_digest(file, "sha256").hexdigest() != checksum:  # type: ignore[call-overload]
                raise ValueError(f"its part {quoted(name)} does not match its checksum")
    return set(expected)
