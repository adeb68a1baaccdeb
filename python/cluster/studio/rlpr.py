"""RLPR's reward, given the reference's score with and without the reasoning. probes.py works those out."""

import re
from collections import Counter

from . import Config, Description, Row
from .plain import one_answer

OPENING = {"R1": ["<think>", "</think>", "<answer>"], "R1_nothink": ["<answer>"]}
WINDOW_WORDS = 10
MOST_REPEATS = 9


def once_each_in_order(text: str, tags: list[str]) -> bool:
    places = [text.find(tag) for tag in tags]
    return all(text.count(tag) == 1 for tag in tags) and places == sorted(places)


def has_format(mode: str, text: str) -> bool:
    return once_each_in_order(text, [*OPENING[mode], "</answer>"]) and (mode != "R1" or text.startswith("<think>"))


def lead_in(mode: str, text: str) -> str | None:
    """Up to where the model's own answer starts. None if the reply cannot be scored."""
    if not once_each_in_order(text, OPENING[mode]):
        return None
    reasoning, tag, rest = text.partition("<answer>")
    space = re.match(r"[ \t\r\n]+", rest)
    return reasoning + tag + (space[0] if space else " ")


def is_repetitive(text: str) -> bool:
    words = [part for word in text.split() for part in word.split("_")]
    windows = Counter(tuple(words[first : first + WINDOW_WORDS]) for first in range(len(words) - WINDOW_WORDS + 1))
    return max(windows.values(), default=0) > MOST_REPEATS


def describe(config: Config, text: str, row: Row) -> Description:
    answer = text.partition("<answer>")[2].partition("</answer>")[0].strip()
    return one_answer(answer, row) if has_format(config["rlpr_format_mode"], text) else Description(False, [])


def rewards_of(config: Config, text: str, row: Row) -> dict[str, float]:
    description = describe(config, text, row)
    return {"format": description.valid, "accuracy": description.is_right}


def debiased(raw: float | None, baseline: float | None) -> float:
    """`raw` is None if the reply cannot be scored, and `baseline` without debiasing."""
    return 0 if raw is None else raw if baseline is None else max(0, raw - baseline)


def penalised(config: Config, text: str, total: float) -> float:
    """From the weighted sum of a reply's rewards to what it is paid."""
    if config["rlpr_format_gate"] and not has_format(config["rlpr_format_mode"], text):
        total = -1
    return total - bool(config["rlpr_repetition_penalty"] and total != 0 and is_repetitive(text))
