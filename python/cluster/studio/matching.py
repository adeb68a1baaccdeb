"""When two answers are the same answer."""

import re
import string
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction

NO_PUNCTUATION = str.maketrans("", "", string.punctuation)
DECIMAL = re.compile(r"([+-]?)(\d{1,3}(?:,\d{3})+|\d*)(?:\.(\d*))?(?:[eE]([+-]?\d{1,3}))?", re.ASCII)
LATEX_FRACTION = re.compile(r"\A([+-]?)\\[dt]?frac\{([^{}]+)\}\{([^{}]+)\}\Z")
# Python refuses to read longer ones.
MOST_DIGITS = 4000


def normalise(text: str) -> str:
    return " ".join(re.sub(r"\b(an?|the)\b", " ", text.lower().translate(NO_PUNCTUATION)).split())


def decimal(text: str) -> Fraction | None:
    match = DECIMAL.fullmatch(text.strip())
    if not match or len(text) > MOST_DIGITS:
        return None
    sign, whole, decimals, exponent = match.groups("")
    if not whole + decimals:
        return None
    return int(sign + whole.replace(",", "") + decimals) * Fraction(10) ** (int(exponent or 0) - len(decimals))


def numeric_value(text: str) -> Fraction | None:
    r"""Reads -1.5, 1,000, 2e3, 3/4 and \frac{3}{4}, exactly, within dollar signs or before a full stop."""
    bare = text.strip().replace("\N{MINUS SIGN}", "-").removesuffix(".").removeprefix("$").removesuffix("$")
    first, slash, second = LATEX_FRACTION.sub(r"\1\2/\3", bare).partition("/")
    top, bottom = decimal(first), decimal(second if slash else "1")
    return top / bottom if top is not None and bottom else None


@dataclass(frozen=True)
class Answer:
    text: str
    normalised: str
    # Set only where numbers compare by value.
    value: Fraction | None

    def is_same(self, other: "Answer") -> bool:
        if self.value is not None and other.value is not None:
            return self.value == other.value
        return self.normalised == other.normalised

    def first_match(self, others: Iterable["Answer"]) -> "Answer | None":
        return next(filter(self.is_same, others), None)


def answer_of(text: str, by_value: bool) -> Answer:
    return Answer(text, normalise(text), numeric_value(text) if by_value else None)


def compares_by_value(strict: bool, source: str | None) -> bool:
    return strict or "math" in (source or "").lower()
