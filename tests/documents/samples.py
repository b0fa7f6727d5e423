"""Small files for the readers' tests, written out so that each shows one thing."""

import io
import textwrap
import zipfile

from PIL import Image, ImageDraw, ImageFont

from pivotmark.documents.inputs import read_bytes

PROSE = (
    "The keeper of the lighthouse wrote in his book each evening, after he had trimmed the lamp "
    "and wound the clock. He noted the wind, the ships that had passed and the birds that had "
    "come to rest on the rail. Nobody asked to see the book, but he kept it for thirty years."
)


def read(name, data):
    (document,) = read_bytes(name, data.encode() if isinstance(data, str) else data)
    return document


def hidden(document):
    return (document.findings or {}).get("hidden_text", 0)


def in_doubt(document):
    """Whether a part that was not read could hold the text."""
    return any(part.could_hold_the_text for part in document.unread)


def archive(parts):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as packed:
        for name, content in parts.items():
            packed.writestr(name, content)
    return file.getvalue()


def links(*pairs):
    """Office relationships, each with its role as its id."""
    link = '<Relationship Id="{0}" Type="x/{0}" Target="{1}"/>'.format
    return f"<Relationships>{''.join(link(*pair) for pair in pairs)}</Relationships>"


def picture_of(text=PROSE, width=60):
    lines = textwrap.wrap(text, width)
    image = Image.new("L", (11 * width, 30 * len(lines) + 40), 255)
    for number, line in enumerate(lines):
        ImageDraw.Draw(image).text((20, 20 + 30 * number), line, 0, ImageFont.load_default(20))
    return image


def chart():
    image = Image.new("L", (640, 420), 255)
    draw, font = ImageDraw.Draw(image), ImageFont.load_default(16)
    draw.text((120, 10), "Ships that passed the lighthouse, by month", 0, font)
    draw.rectangle((190, 40, 620, 400), outline=0, width=2)
    for number in range(8):
        draw.text((10, 55 + 42 * number), f"Vessels of class {number}", 0, font)
        draw.rectangle((190, 50 + 42 * number, 260 + 45 * number, 80 + 42 * number), 90)
    return image


def saved(image, kind="PNG", **options):
    image.save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def typeset(text, x=50, y=720, setup=""):
    lines = " ".join(f"({line}) Tj T*" if line else "T*" for line in text.split("\n"))
    return f"q BT /F 10 Tf 12 TL {setup} {x} {y} Td {lines} ET Q "


def placed(image, x=40, y=300):
    """A picture within a page's content, at 144 dots an inch."""
    size = f"/W {image.width} /H {image.height} /BPC 8 /CS /G /F /AHx"
    frame = f"{image.width / 2} 0 0 {image.height / 2} {x} {y} cm"
    return f"q {frame} BI {size} ID {image.tobytes().hex()}> EI Q "


def stream(content):
    return f"<< /Length {len(content)} >>\nstream\n{content}\nendstream"


def pdf(pages, *, trailer="", catalog="", page="", font="", extra=()):
    """A file without a table of offsets, which PDFium rebuilds. `extra` is numbered from 3."""
    first = 3 + len(extra)
    kids = " ".join(f"{first + 2 * number} 0 R" for number in range(len(pages)))
    fonts = f"/Font << /F << /Type /Font /Subtype /Type1 /BaseFont /Courier {font} >> >>"
    objects = [f"<< /Type /Catalog /Pages 2 0 R {catalog} >>"]
    objects += [f"<< /Type /Pages /Count {len(pages)} /Kids [{kids}] /MediaBox [0 0 600 800] >>"]
    objects += extra
    for content in pages:
        entries = f"/Parent 2 0 R /Contents {len(objects) + 2} 0 R {page}"
        objects += [f"<< /Type /Page {entries} /Resources << {fonts} >> >>", stream(content)]
    body = "".join(f"{number} 0 obj\n{item}\nendobj\n" for number, item in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer\n<< /Root 1 0 R {trailer} >>\n%%EOF".encode()
