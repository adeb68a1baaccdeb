"""The task of `method: grpo`: a reply of any form, in which answer_extractor finds the answer."""

import math
from collections.abc import Callable

import regex

from . import Candidate, Config, Description, Row
from .matching import answer_of

# JavaScript's white space, which is not Python's.
SPACE = r"\t-\r \xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000\ufeff"
SPACES = "".join(regex.findall(f"[{SPACE}]", "".join(map(chr, range(0x10000)))))

BOX = regex.compile(rf"\\(?:boxed|fbox)(?![a-z])[{SPACE}]*")
DECIMAL = r"(?:(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?|(?<![\w.])\.\d+)"
# A dash after a word, a number or a bracket is no sign: 3-5, x-2. Nor is an exponent a number of its own.
NUMBER = regex.compile(
    r"(?:(?<![\w)\]}])[-\u2212]\\?[$€£]?)?"
    rf"(?:\\[dt]?frac\{{\d+\}}\{{\d+\}}|(?<!\^\{{?|\d){DECIMAL}(?:e[+-]?\d+|/\d+)?)",
    regex.ASCII,
)
# A prefill may end with one of these.
OPEN_MARK = regex.compile(r"(?:<think>|<answer>|\\(?:boxed|fbox)\{|####)[ \n]*\Z")
# open-r1's form of a reply: reasoning and an answer, with each tag on a line of its own.
THINK_THEN_ANSWER = regex.compile(r"<think>\n.*?\n</think>\n<answer>\n.*?\n</answer>(?:\n|\Z)", regex.DOTALL)


def prefill_of(row: Row) -> str:
    last = row["prompt"][-1]
    return str(last["content"]) if last["role"] == "assistant" else ""


def after_thinking(reply: str) -> str:
    """A reply that never ends its reasoning has said nothing."""
    rest = reply.rpartition("</think>")[2]
    return "" if "<think>" in rest else rest.strip(SPACES)


def last_box(text: str) -> str | None:
    _, *after_each = BOX.split(text)
    rest: str = after_each[-1] if after_each else ""
    if not rest.startswith("{"):
        word = regex.match(f"[^{SPACE}$]+", rest)
        return regex.sub(r"[.,]\Z", "", word[0]) if word else None
    depth = 0
    for token in regex.finditer(r"(?s)\\.|[{}]", rest):
        depth += {"{": 1, "}": -1}.get(token[0], 0)
        if depth == 0:
            return rest[1 : token.start()]
    return None


def after_hashes(text: str) -> str | None:
    before, mark, rest = text.rpartition("####")
    line, *below = rest.split("\n")
    # With more below it, it is a heading, unless it is a number.
    is_heading = below and not regex.fullmatch(r" *-?[0-9,./]*[0-9] *", line)
    return None if not mark or before[-1:].strip(SPACES) or is_heading else line.strip(SPACES) or None


def in_tag(text: str) -> str | None:
    _, opening, answer = text.rpartition("</answer>")[0].rpartition("<answer>")
    return answer if opening else None


def last_number(text: str) -> str | None:
    numbers = NUMBER.findall(text.replace("{,}", ","))
    return regex.sub(r"\\?[$€£]", "", numbers[-1]) if numbers else None


def marked_or_whole(text: str) -> str:
    return next((found for find in (last_box, after_hashes, in_tag) if (found := find(text)) is not None), text)


EXTRACTORS: dict[str, Callable[[str], str | None]] = {
    "auto": marked_or_whole,
    "boxed": last_box,
    "hashes": after_hashes,
    "tag": in_tag,
    "last_number": last_number,
    "whole": lambda text: text,
}


def one_answer(text: str, row: Row) -> Description:
    earned = answer_of(text).earned([answer_of(reference) for reference in row["answers"]])
    return Description(True, [Candidate(text, math.nan, earned is not None)])


def describe(config: Config, text: str, row: Row) -> Description:
    if not row["answers"]:
        return Description(True, [])
    extractor = config["answer_extractor"]
    opened = OPEN_MARK.search(prefill_of(row)) if extractor != "whole" else None
    answer = (EXTRACTORS[extractor](after_thinking(opened[0] + text if opened else text)) or "").strip(SPACES)
    return one_answer(answer, row) if answer else Description(False, [])


def rewards_of(config: Config, text: str, row: Row) -> dict[str, float]:
    return {
        "accuracy": describe(config, text, row).is_right if row["answers"] else math.nan,
        "format": bool(THINK_THEN_ANSWER.match(text)),
    }
