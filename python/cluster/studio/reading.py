"""Reads a multi-answer completion once, for every reward."""

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from . import Candidate, Config, Row, tags
from .matching import answer_of, compares_by_value
from .tags import Extraction


class Pattern(NamedTuple):
    family: Literal["multi", "single", "legacy"]
    has_confidence: bool = False
    has_analysis: bool = False


PATTERNS = {
    "multi_answer": Pattern("multi", has_confidence=True, has_analysis=True),
    "multi_answer_no_analysis": Pattern("multi", has_confidence=True),
    "multi_answer_rlvr": Pattern("multi"),
    "rlcr_single_answer": Pattern("single", has_confidence=True, has_analysis=True),
    "rlvr_single_answer": Pattern("single"),
    "ta": Pattern("legacy"),
    "tac": Pattern("legacy", has_confidence=True),
    "tabc": Pattern("legacy", has_confidence=True, has_analysis=True),
    "tbac": Pattern("legacy", has_confidence=True, has_analysis=True),
}


@dataclass(frozen=True)
class Reading:
    valid: bool
    # What accuracy judges, by falling confidence, and what the Brier score judges. Both are empty unless it is valid.
    candidates: list[Candidate]
    forecasts: list[Candidate]
    unique: bool
    # All K answers were found, valid or not.
    complete: bool
    # K unique answers with numeric confidences, within the sum rule if it is on.
    meets_constraint: bool
    last_confidence: float


def number(text: str) -> float:
    """NaN for anything but a finite number."""
    try:
        value = float(text.strip())
    except ValueError:
        return math.nan
    return value if math.isfinite(value) else math.nan


def in_range(confidences: list[str]) -> bool:
    return all(0 <= number(text) <= 1 for text in confidences)


def are_unique(strict: bool, texts: list[str]) -> bool:
    if not strict:
        return len({text.lower() for text in texts}) == len(texts)
    return len({answer_of(text).key for text in texts}) == len(texts)


def has_sum_rule(config: Config, row: Row) -> bool:
    """Where several answers are right, each can be near certain. The paper's code holds those to the rule too."""
    if config["confidences_sum_to_less_than_1"] is not None:
        return bool(config["confidences_sum_to_less_than_1"])
    return not config["strict_scoring"] or row["aliases"] or len({answer_of(text).key for text in row["answers"]}) < 2


def meets_constraint(config: Config, stated: Extraction, row: Row) -> bool:
    strict = config["strict_scoring"]
    total = float(np.sum([number(text) for text in stated.confidences]))
    return (
        not math.isnan(total)
        and (not strict or in_range(stated.confidences))
        and are_unique(strict, stated.answers)
        and (not has_sum_rule(config, row) or total <= 1 + (1e-9 if strict else 0))
    )


def judge(strict: bool, found: Extraction, row: Row) -> list[Candidate]:
    """Ranks the answers and marks each. Under strict scoring, and among aliases, a gold is credited once."""
    by_value = compares_by_value(strict, row["source"])
    confidences = [number(text) for text in found.confidences] or [math.nan] * len(found.answers)
    ranked = list(zip(found.answers, confidences, range(len(confidences)), strict=True))
    if found.confidences:
        ranked.sort(key=lambda each: -each[1])

    golds = [answer_of(text, by_value) for text in row["answers"]]
    claimed: set[str] = set()
    candidates = []
    for text, confidence, position in ranked:
        gold = answer_of(text, by_value).earned(golds)
        if gold and row["aliases"]:
            gold = golds[0]
        correct = gold is not None and gold.key not in claimed
        if gold and correct and (strict or row["aliases"]):
            claimed.add(gold.key)
        candidates.append(Candidate(text, confidence, correct, position))
    return candidates


def is_valid(config: Config, completion: str, text: str, found: Extraction | None) -> bool:
    family, has_confidence, has_analysis = PATTERNS[config["format_pattern"]]
    count = config["num_candidates"]
    if has_analysis and not tags.has_tags(text, ["analysis"]):
        return False
    if family == "legacy":
        confidence_holds = not has_confidence or in_range([tags.last_element(text, "confidence")])
        return tags.has_tags(completion, ["think"]) and tags.has_tags(text, ["answer"]) and confidence_holds
    if not tags.thinks_properly(completion) or not tags.has_tags(text, tags.tag_names("answer", count)):
        return False
    if not has_confidence:
        return tags.extract_list(text, count) is not None
    pairs = found if family == "multi" else tags.extract_one(text)
    has_all = tags.has_tags(text, tags.tag_names("confidence", count))
    return has_all and pairs is not None and in_range(pairs.confidences)


def read_completion(config: Config, completion: str, row: Row) -> Reading:
    family, has_confidence, _ = PATTERNS[config["format_pattern"]]
    count, strict = config["num_candidates"], config["strict_scoring"]
    text = tags.after_thinking(completion) if strict else completion
    with_confidences = tags.extract_one(text) if count in (None, 1) else tags.extract_pairs(text, count)
    stated = with_confidences if family == "multi" else tags.extract_one(text)
    if has_confidence and strict:
        found = stated
    elif family != "multi":
        found = Extraction([tags.last_element(text, "answer")], [])
    else:
        found = tags.extract_pairs(text, count) if has_confidence else tags.extract_list(text, count)

    valid = is_valid(config, completion, text, found)
    return Reading(
        valid=valid,
        candidates=judge(strict, found, row) if valid and found else [],
        forecasts=judge(strict, stated, row) if valid and stated and in_range(stated.confidences) else [],
        unique=found is not None and are_unique(strict, found.answers),
        complete=found is not None and len(found.answers) == count,
        meets_constraint=bool(count and with_confidences and meets_constraint(config, with_confidences, row)),
        last_confidence=number(tags.last_element(text, "confidence")),
    )
