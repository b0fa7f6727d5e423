"""Whether a picture shows running text, judged without OCR and for any script.

Writing is many marks of one size, side by side in long rows, with clear paper between the rows.
Photographs have no such rows. Charts and logos have few and short ones, and not stacked.
"""

from typing import NamedTuple

import numpy as np
from PIL import Image, ImageFilter

from pivotmark.arrays import Floats

_PIXELS = 1_500_000  # at most; enough for an A4 page of 7-point type
_CONTRAST = 14  # of 255, between ink and the paper around it
_LETTER_WIDTH = 0.8  # of the height of a usual mark
_SHORTEST_ROW = 12  # letters
_FEWEST_IN_PARAGRAPHS = 160  # letters; no mark can be found in much less
_LONG_ROW = 45  # letters; a chart's labels and legends are shorter
_MOST_IN_A_CHART = 600  # letters
_FEWEST_IN_A_STRIP = 45  # letters, in a picture that holds little but one or two lines
_MOST_ROWS = 2_000


class Writing(NamedTuple):
    is_running_text: bool = False
    letters: int = 0  # an estimate
    sideways: bool = False

    def upright(self, image: Image.Image) -> Image.Image:
        """The picture with its rows level. It may still be upside down."""
        return image.transpose(Image.Transpose.ROTATE_270) if self.sideways else image


def find_writing(grey: Image.Image) -> Writing:
    if min(grey.size) < 8 or max(grey.size) < 100:
        return Writing()
    shrink = min(1.0, (_PIXELS / (grey.width * grey.height)) ** 0.5)
    grey = grey.resize(
        (round(grey.width * shrink), round(grey.height * shrink)), Image.Resampling.BOX
    )
    darker = np.asarray(grey.filter(ImageFilter.BoxBlur(15)), np.int16) - np.asarray(grey)
    best = Writing()
    for contrast in (darker, -darker):  # dark on light, and light on dark
        ink = contrast > _CONTRAST
        if ink.any():  # blurred letters stay apart if only the darker part counts
            ink = contrast > max(_CONTRAST, 0.3 * np.percentile(contrast[ink][::7], 90))
        boxes, drawn = _marks(ink)
        upright = _judge(_rows(boxes, ink), ink.size, drawn)
        turned = _rows(boxes[:, [1, 0, 3, 2]], ink.T)
        sideways = _judge(turned, ink.size, drawn)._replace(sideways=True)
        best = max(best, upright, sideways, key=lambda writing: writing[:2])
        if best.is_running_text:
            break
    return best


def _marks(ink: np.ndarray) -> tuple[Floats, bool]:
    """The left, top, right and bottom of each patch of ink, and whether axes or figures abound."""
    from scipy import ndimage

    patches = ndimage.label(ink, np.ones((3, 3)))[0]
    edges = [(x.start, y.start, x.stop, y.stop) for y, x in ndimage.find_objects(patches)]
    boxes = np.array(edges, float).reshape(-1, 4)
    large = (boxes[:, 2:] - boxes[:, :2]).min(axis=1) > max(0.15 * min(ink.shape), 40)
    dots = np.bincount(patches[ink], minlength=1)[1:]
    return boxes, bool(dots[large].sum() > 0.15 * dots.sum())


def _rows(boxes: Floats, ink: np.ndarray) -> Floats:
    """The left, right, middle, height and letters of each row of marks."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components
    from scipy.spatial import KDTree

    widths, heights = (boxes[:, 2:] - boxes[:, :2]).T
    # A mark may be a whole word, in joined-up writing or where the picture is coarse.
    kept = (heights >= 4) & (heights <= 150) & (widths <= 15 * heights)
    if kept.sum() < 6:
        return np.empty((0, 5))
    left, top, right, bottom = boxes[kept].T
    height, middle = bottom - top, (top + bottom) / 2
    _, near = KDTree(np.c_[left, 2 * middle]).query(np.c_[right, 2 * middle], k=6)
    a, b = np.repeat(np.arange(len(left)), 6), near.ravel()
    low, high = np.minimum(height[a], height[b]), np.maximum(height[a], height[b])
    shared = np.minimum(bottom[a], bottom[b]) - np.maximum(top[a], top[b])
    linked = (shared > 0.6 * low) & (high < 3 * low) & (left[b] - right[a] < 1.8 * high)
    links = coo_array((np.ones(linked.sum()), (a[linked], b[linked])), (len(left),) * 2)
    row_of = connected_components(links, directed=False)[1]
    sizes = np.bincount(row_of)
    members, ends = np.argsort(row_of, kind="stable"), np.cumsum(sizes)
    rows = []
    for row in np.argsort(-sizes)[: min((sizes >= 4).sum(), _MOST_ROWS)]:
        marks = members[ends[row] - sizes[row] : ends[row]]
        start, end, usual = left[marks].min(), right[marks].max(), np.median(height[marks])
        letters = (end - start) / (_LETTER_WIDTH * usual)
        centres = (left[marks] + right[marks]) / 2, middle[marks]
        # Labels and markers stand apart. So do the remains of hairline type, but in long rows.
        covered = (right[marks] - left[marks]).sum() / (end - start)
        close_set = covered > 0.5 or len(marks) >= _LONG_ROW
        if letters >= _SHORTEST_ROW and close_set and _is_line(*centres, usual, ink):
            rows.append((start, end, middle[marks].mean(), usual, letters))
    return np.array(rows).reshape(-1, 5)


def _is_line(x: Floats, y: Floats, height: float, ink: np.ndarray) -> bool:
    """Whether marks follow a smooth course, with clear paper above and below and ink that varies.

    Gravel and leaves have no clear paper. Bricks, dashes and bars are as dark at every level.
    """
    along = np.arange(int(x.min()), int(x.max()) + 1)
    order = np.argsort(x)
    thirds = np.array_split(order, 3 if len(x) >= 12 else 2)
    knots = np.array([(x[part].mean(), y[part].mean()) for part in thirds])
    slope = (knots[-1, 1] - knots[0, 1]) / max(knots[-1, 0] - knots[0, 0], 1)
    course = slope * along + np.interp(along, knots[:, 0], knots[:, 1] - slope * knots[:, 0])
    across = np.linspace(-1.6, 1.6, 17)[:, None] * height
    band = ink[np.clip(np.rint(course + across).astype(int), 0, len(ink) - 1), along]
    shares = band.mean(axis=1)
    inside = shares[6:11].mean()
    # Handwriting reaches into the next row, but chance seldom makes a row of so many marks.
    clear = max(shares[:6].min(), shares[11:].min()) < (0.5 if len(x) >= 25 else 0.2) * inside
    changes = (band[6:11, 1:] != band[6:11, :-1]).mean() * height  # for each height of length
    varies = (band[6:9] != band[8:11]).mean() > 0.15 * inside
    return bool(clear and varies and 0.1 < inside < 0.85 and changes > 0.8)


def _judge(rows: Floats, pixels: int, drawn: bool) -> Writing:
    left, right, middle, height, letters = rows.T
    apart = np.abs(middle[:, None] - middle) / height
    beside = np.minimum(right[:, None], right) > np.maximum(left[:, None], left)
    stacked = ((apart > 0.8) & (apart < 7) & beside).any(axis=1)
    fills_it = ((right - left) * height).sum() > 0.1 * pixels
    long = letters >= _LONG_ROW
    prose = letters[stacked & long if drawn else stacked | long]
    running = (
        prose.sum() >= _FEWEST_IN_PARAGRAPHS
        or letters[stacked].sum() > _MOST_IN_A_CHART
        or (fills_it and not drawn and letters.sum() >= _FEWEST_IN_A_STRIP)
    )
    return Writing(bool(running), int(letters.sum()))
