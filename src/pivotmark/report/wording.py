"""Numbers and verdicts as a reader without statistics would say them."""

import math

import numpy as np

REVOKED = "This key is revoked: anyone who has its secret may have forged the mark."
VERDICT_NAMES = {
    "detected": "Watermark detected",
    "not_detected": "No watermark detected",
    "too_short": "Too short to tell",
    "error": "Could not be checked",
}
_LARGE_NUMBERS = {2: "million", 3: "billion", 4: "trillion"}
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def decimal(number: float) -> str:
    """Three significant digits, with no exponent."""
    return np.format_float_positional(number, precision=3, fractional=False, trim="-")


def percent(fraction: float) -> str:
    """Whole per cent, but a little is never rounded to nothing."""
    return "under 1%" if 0 < fraction < 0.005 else f"{fraction:.0%}"


def probability(log10_value: float) -> str:
    """A probability given in logs, however small."""
    if log10_value >= -4:
        return f"{10**log10_value:.2g}"
    exponent = math.floor(log10_value)
    digits, carry = f"{10 ** (log10_value - exponent):.1e}".split("e")
    return f"{digits} × {_power_of_ten(exponent + int(carry))}"


def one_in(log10_value: float) -> str:
    """A probability as "1 in 30,000", rounded so as never to overstate its rarity."""
    exponent, rest = divmod(1e-9 - log10_value, 1)  # the nudge keeps 1 in 20 from becoming 1 in 10
    thousands, zeros = divmod(int(exponent), 3)
    if thousands > max(_LARGE_NUMBERS):
        return f"1 in {_power_of_ten(int(exponent))}"
    if thousands in _LARGE_NUMBERS:
        return f"1 in {int(10**rest) * 10**zeros} {_LARGE_NUMBERS[thousands]}"
    return f"1 in {int(10**rest) * 10 ** int(exponent):,}"


def _power_of_ten(exponent: int) -> str:
    return f"10{str(exponent).translate(_SUPERSCRIPTS)}"
