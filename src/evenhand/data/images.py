"""From images, as an array or a folder, to a table that any model reads; and back."""

import os
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from evenhand.core import (
    InputError,
    as_list,
    check_whole,
    counted,
    find_column,
    listing,
    progress_display,
    quoted,
    warn,
)
from evenhand.data.arrays import as_table
from evenhand.data.codebook import Codebook
from evenhand.data.files import read_whole
from evenhand.data.numbers import with_inferred_type
from evenhand.data.pixels import image_shape, is_pixel, pixel_names
from evenhand.data.pretrained import PretrainedNetwork

LEAST_SIDE, MOST_SIDE = 4, 128
_FORMATS = ("JPEG", "PNG", "BMP", "GIF", "TIFF", "WEBP", "PPM")


def image_table(
    images: Any,
    attributes: Any,
    *,
    columns: str | Sequence[str] | None = None,
    file: str | None = None,
    size: int | None = None,
    network: str | os.PathLike[str] | None = None,
) -> pl.DataFrame:
    """A row for each image: its attributes, and a column for each pixel or for each feature of a network.

    Parameters
    ----------
    images : array or path
        An array of shape ``(n, height, width)`` or ``(n, height, width, channels)``, or a folder of image files.
    attributes : frame, dict or path
        A table with a row for each image. For a folder, only its rows are read.
    columns : str or list of str, default=None
        The attributes to keep. By default, all but the names of the files.
    file : str, default=None
        For a folder, the column that names each image's file. By default, the first.
    size : int, default=None
        For a folder, each image is cropped to a central square, in colour, and resized to this side (64 by default).
    network : str or path, default=None
        A pretrained vision network, whose features take the place of the pixels: a folder, or a name on the Hugging
        Face Hub, such as ``"facebook/dinov2-small"``. It resizes the images itself, and an array must hold whole
        numbers from 0 to 255. It needs the ``pretrained`` extra.

    Returns
    -------
    polars.DataFrame
        The attributes, then the pixels, or the features as ``feature[0]``, ``feature[1]`` and so on.
    """
    is_folder = isinstance(images, str | os.PathLike)
    if not is_folder and (file is not None or size is not None):
        raise InputError("file and size apply to a folder. An array of images is taken as it is.")
    if network is not None and size is not None:
        raise InputError("size applies to pixels. A network resizes the images as it was trained to.")
    table, names = _read_attributes(attributes, file, is_folder)
    if kept := as_list(columns):
        table = table if names is None else table.with_columns(names)
        found = dict.fromkeys(find_column(name, table.columns, "the attributes") for name in kept)
        table = pl.DataFrame([table[name] for name in found])
    if clashing := [name for name in table.columns if is_pixel(name)]:
        raise InputError(f"The attributes already hold pixels, such as {quoted(clashing[0])}. Drop those columns.")
    if network is not None and (clashing := [name for name in table.columns if name.startswith("feature[")]):
        raise InputError(f"The attributes already hold features, such as {quoted(clashing[0])}. Drop those columns.")
    found_images = _checked(images) if names is None else _files_named(Path(images).expanduser(), names)
    if table.height != len(found_images):
        raise InputError(
            f"There are {counted(len(found_images), 'image')} but {counted(table.height, 'row')} of attributes. "
            "They must match."
        )
    return table.hstack(_pixels(found_images, size) if network is None else _features(found_images, network))


def image_array(table: Any) -> NDArray[Any]:
    """The images in a table.

    Parameters
    ----------
    table : frame
        Rows with the columns of pixels that `image_table` makes.

    Returns
    -------
    ndarray of shape (n, height, width, channels)
        The pixels.
    """
    columns = [column for column in as_table(table).columns if is_pixel(column.name)]
    if (shape := image_shape([column.name for column in columns])) is None:
        raise InputError("The table holds no images. Make one with image_table.")
    return np.array([column.numbers() for column in columns]).T.reshape(-1, *shape)


def _read_attributes(attributes: Any, file: str | None, is_folder: bool) -> tuple[pl.DataFrame, pl.Series | None]:
    """The attributes, and apart from them the names of the files."""
    whole = read_whole(attributes, Codebook(), named=as_list(file))
    for note in whole.notes:
        warn(note.text)
    table = pl.DataFrame([column.to_polars() for column in whole.table.columns])
    if table.width <= is_folder:
        raise InputError(
            f"The attributes have {counted(table.width, 'column')}. They need a column such as the group, beside any "
            "names of files. Read a file that is divided by spaces into a frame first."
        )
    names = table.drop_in_place(find_column(file or table.columns[0], table.columns)) if is_folder else None
    if whole.is_text:
        table = pl.DataFrame([with_inferred_type(column, None, whole.doubt_point) for column in table])
    return table, names


def _checked(images: Any) -> NDArray[Any]:
    try:
        pixels = np.asarray(images)
    except ValueError as error:
        raise InputError("The images differ in size. Resize them, or give a folder.") from error
    pixels = pixels[..., None] if pixels.ndim == 3 else pixels
    if pixels.ndim != 4 or pixels.shape[3] not in (1, 3, 4) or pixels.dtype.kind not in "biuf":
        raise InputError(
            "images must be a folder, or numbers in shape (n, height, width) or (n, height, width, channels), with "
            f"1, 3 or 4 channels last; got {pixels.dtype} in shape {np.shape(images)}."
        )
    if not np.isfinite(pixels).all():
        raise InputError("Some pixels are missing or infinite. Fill them in, or drop those images.")
    return pixels.astype(np.uint8) if pixels.dtype.kind == "b" else pixels


def _pixels(images: NDArray[Any] | list[Path], size: int | None) -> pl.DataFrame:
    if isinstance(images, list):
        from PIL import ImageOps

        side = 64 if size is None else size
        check_whole("size", side, LEAST_SIDE, MOST_SIDE)
        images = _each(images, lambda image: np.asarray(ImageOps.fit(image, (side, side))))
    if not LEAST_SIDE <= min(images.shape[1:3]) <= max(images.shape[1:3]) <= MOST_SIDE:
        raise InputError(f"Each side must be {LEAST_SIDE} to {MOST_SIDE} pixels; got {images.shape[1:3]}. Resize them.")
    return pl.DataFrame(images.reshape(len(images), -1), pixel_names(images.shape[1:]), orient="row")


def _features(images: NDArray[Any] | list[Path], network: str | os.PathLike[str]) -> pl.DataFrame:
    if not isinstance(images, list):
        # Shares from 0 to 1 would be read as nearly black.
        if images.dtype.kind == "f" or not images.size or images.min() < 0 or not 1 < images.max() <= 255:
            raise InputError(
                "A network takes whole numbers from 0, for black, to 255. Scale the images to that range, and "
                'convert them with astype("uint8").'
            )
        images = images.astype(np.uint8, copy=False)
    features = _each(images, PretrainedNetwork.load(network).features)
    return pl.DataFrame(features, [f"feature[{k}]" for k in range(features.shape[1])], orient="row")


def _each(images: NDArray[Any] | list[Path], numbers: Callable[[Any], NDArray[Any]]) -> NDArray[Any]:
    """The numbers of each image in colour. One image is held at a time."""
    from PIL import Image

    if not len(images):
        raise InputError("There are no images: the attributes have no rows.")
    with progress_display("Reading images") as advance:
        for row, image in enumerate(images):
            if isinstance(image, Path):
                found = numbers(_read_image(image))
            else:
                found = numbers(_in_color(Image.fromarray(image[..., 0] if image.shape[2] == 1 else image)))
            if row == 0:
                stacked = np.empty((len(images), *found.shape), found.dtype)
            stacked[row] = found
            advance(row + 1, len(images))
    return stacked


def _files_named(folder: Path, names: pl.Series) -> list[Path]:
    """A table that was written on Windows or macOS may differ from the folder in its slashes and its case."""

    @cache
    def entries(parent: Path) -> dict[str, list[Path]]:
        found: dict[str, list[Path]] = {}
        for path in parent.iterdir() if parent.is_dir() else ():
            found.setdefault(path.name.casefold(), []).append(path)
        return found

    def located(name: str) -> Path | None:
        try:
            return matched(name)
        except OSError:
            # A caption, say, is too long to be a name.
            return None

    def matched(name: str) -> Path | None:
        for spelling in (name, name.strip().replace("\\", "/")):
            path = root / spelling
            # A table from elsewhere must not choose files outside the folder.
            if ".." in Path(spelling).parts or path == root or not path.is_relative_to(root):
                return None
            if path.is_file():
                return path
        alike = entries(path.parent).get(path.name.casefold(), [])
        return alike[0] if len(alike) == 1 and alike[0].is_file() else None

    if not folder.is_dir():
        raise InputError(f"{quoted(folder)} is not a folder.")
    root, texts = folder.absolute(), names.cast(pl.String).fill_null("").to_list()
    files = list(map(located, texts))
    if absent := [text for text, file in zip(texts, files, strict=True) if file is None]:
        near = [path.name for paths in entries(root).values() for path in paths if path.stem == Path(absent[0]).stem]
        hint = f" It has {listing(near, 3)}: give each name as the folder has it." if near else ""
        raise InputError(
            f"{quoted(folder)} lacks {counted(len(absent), 'file')} named in {quoted(names.name)}: "
            f"{listing(absent, 3)}.{hint or ' Drop those rows, or name the column of file names with file=.'}"
        )
    return [file for file in files if file is not None]


def _read_image(path: Path) -> Any:
    from PIL import Image, ImageOps, UnidentifiedImageError

    try:
        with Image.open(path, formats=_FORMATS) as image:
            # Pillow would clip deeper pixels to white.
            if image.mode.startswith(("I", "F")):
                raise ValueError("it has more than 8 bits a channel")
            return _in_color(ImageOps.exif_transpose(image))
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        cause = "it is no image of a known format" if isinstance(error, UnidentifiedImageError) else error
        raise InputError(f"Cannot read {quoted(path)}: {cause}. Replace it, or drop its row.") from error


def _in_color(image: Any) -> Any:
    from PIL import Image

    # To drop the transparency would show what it hides, and leave a black drawing black all over.
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("RGB")
