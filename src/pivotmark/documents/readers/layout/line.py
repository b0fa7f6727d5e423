"""A line of type and its place."""

import re
from typing import NamedTuple

# Hebrew, Arabic, Syriac, Thaana and their neighbours, without the Arabic digits.
RIGHT_TO_LEFT = re.compile("[\u0590-\u065f\u066d-\u06ef\u06fa-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
# Chinese, Japanese, Thai, Lao, Burmese and Khmer, where a line may end between any two words.
UNSPACED = re.compile(
    "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u2e80-\u30ff\u3400-\u9fff\uf900-\ufaff\uff00-\uff9f]"
)


class Line(NamedTuple):
    """Distances run from the page's top left corner."""

    text: str
    left: float
    top: float
    right: float
    bottom: float
    whole: bool = False  # a form field or a picture, whose text has its own paragraphs

    @property
    def height(self) -> float:
        return self.bottom - self.top

    def is_level_with(self, other: "Line") -> bool:
        shared = min(self.bottom, other.bottom) - max(self.top, other.top)
        return shared > 0.6 * min(self.height, other.height) and not (self.whole or other.whole)

    def is_above(self, other: "Line") -> bool:
        """Whether `other` lies lower in the same column."""
        return other.bottom > self.bottom and other.left < self.right and self.left < other.right


def runs_right_to_left(text: str) -> bool:
    if not RIGHT_TO_LEFT.search(text):
        return False
    return 2 * len(RIGHT_TO_LEFT.findall(text)) > sum(map(str.isalpha, text))
