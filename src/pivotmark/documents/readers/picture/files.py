"""From a picture file to its text."""

import io
import re
import warnings
from collections.abc import Iterator

from PIL import Image, ImageOps, ImageSequence

from pivotmark.documents.readers.picture.writing import find_writing
from pivotmark.documents.readers.sight import Sight

MAX_PIXELS = 80_000_000  # an A3 page at 600 dots an inch
_FORMATS = ("PNG", "JPEG", "TIFF", "WEBP", "GIF", "BMP", "DIB", "AVIF", "ICO")
_LONGEST_SIDE = 2400
# Enhanced and Windows metafiles, and SVG.
_DRAWING = re.compile(rb"(?s).{40} EMF|\xd7\xcd\xc6\x9a|[\1\2]\0\x09\0|.{0,1000}<svg")
_PHRASE = re.compile(rb"\b(?:[A-Za-z',.]{1,20} ){5,}")
_FEWEST_IN_DRAWING = 150


def text_of_file(data: bytes, what: str, sight: Sight) -> str:
    if _DRAWING.match(data):
        # Drawings spell their words out, in ASCII or UTF-16. A chart's labels make no phrases.
        if sum(map(len, _PHRASE.findall(data.replace(b"\0", b"")))) >= _FEWEST_IN_DRAWING:
            sight.skip(f"{what} (a drawing with text: save as PDF)", could_hold_the_text=True)
        else:
            sight.illustration()
        return ""
    texts = []
    for page in _pages(data, what, sight):
        writing = find_writing(page)
        if writing.is_running_text:
            texts.append(sight.recognise(writing.upright(page), what, writing.letters))
        else:
            sight.illustration()
    return "\n\n".join(filter(None, texts))


def _pages(data: bytes, what: str, sight: Sight) -> Iterator[Image.Image]:
    """Each page of a TIFF file, or the first frame of any other, in grey."""
    try:
        with warnings.catch_warnings(action="ignore"):  # of a size that is refused below
            file = Image.open(io.BytesIO(data), formats=_FORMATS)
        for frame in ImageSequence.Iterator(file) if file.format == "TIFF" else [file]:
            if not sight.may_look():
                return
            frame.draft("L", (_LONGEST_SIDE // 2,) * 2)  # JPEG unpacks faster when small
            if frame.width * frame.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            yield _grey(ImageOps.exif_transpose(frame))
    except Image.DecompressionBombError:
        limit = f"past the limit of {MAX_PIXELS // 10**6} megapixels"
        sight.skip(f"{what} ({limit})", could_hold_the_text=True)
    except (OSError, ValueError, SyntaxError, EOFError):
        sight.skip(f"{what} (damaged, or in an unusual format)", could_hold_the_text=True)


def _grey(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I;16"):
        image = image.point(lambda level: level / 256)
    grey = image.convert("LA" if image.has_transparency_data else "L")
    if grey.mode == "LA":
        paper = Image.new("L", grey.size, 255)
        paper.paste(grey, mask=grey)
        grey = paper
    # By area, so that a long screenshot stays legible.
    shrink = _LONGEST_SIDE / (grey.width * grey.height) ** 0.5
    grey.thumbnail((grey.width * shrink, grey.height * shrink))
    return grey
