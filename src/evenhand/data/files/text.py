"""A text file, gzipped or not, a block at a time so that memory stays flat."""

import codecs
import gzip
import io
import zlib
from collections.abc import Iterator
from pathlib import Path

from evenhand.core import InputError, argument
from evenhand.data.files.guards import file_label

BLOCK_CHARACTERS = 16_000_000
#: A row longer than this is taken for an unclosed quote, or for a file that is no table.
MAX_ROW_CHARACTERS = 1_000_000


def text_blocks(
    path: Path, encoding: str | None, characters: int | None = None, skip_lines: int = 0, whole_lines: bool = True
) -> Iterator[tuple[bytes, float]]:
    """Runs of whole lines in UTF-8, each line ending in a plain newline; and the share of the file that is read."""
    codec, size = codecs.lookup(encoding or "utf-8").name, path.stat().st_size
    with path.open("rb") as raw:
        stream = gzip.GzipFile(fileobj=raw) if path.suffix.lower() == ".gz" else raw
        text = io.TextIOWrapper(stream, encoding="utf-8-sig" if codec == "utf-8" else codec)
        try:
            for _ in range(skip_lines):
                text.readline()
            while block := text.read(characters or BLOCK_CHARACTERS):
                rest = text.readline(MAX_ROW_CHARACTERS) if whole_lines else ""
                if len(rest) == MAX_ROW_CHARACTERS:
                    raise InputError(f"{file_label(path)} has a line of over {MAX_ROW_CHARACTERS:,} characters.")
                if block.count("\0", 0, 40) > 8:
                    raise UnicodeError
                block += rest if (rest or block).endswith("\n") or not whole_lines else f"{rest}\n"
                yield block.encode(), raw.tell() / size
        except UnicodeError:
            raise InputError(
                f"{file_label(path)} is not {codec.upper()} text. Name its encoding with {argument('encoding')} "
                '(often cp1252 or utf-16), or save it as "CSV UTF-8".'
            ) from None
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise InputError(f"{file_label(path)} is not a whole gzip file ({error}).") from None
