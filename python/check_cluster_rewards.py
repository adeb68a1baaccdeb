"""Scores completions with the rewards of cluster/. It reads lists of questions as JSON, and prints lists of numbers."""

import json
import math
import random
import sys
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).parent / "cluster"))

from studio import Rollout, javascript, rlpr, rosa
from studio.rewards import score, weighted_sum

# So that an endless loop is soon stopped.
javascript.CPU_SECONDS = 1


def values_of(question: dict[str, Any]) -> list[float]:
    config, texts = question["config"], question["texts"]
    row = {"aliases": False, "source": "", "turns": [], **question["row"]}
    ids = question.get("ids", [[] for _ in texts])
    rollouts = [Rollout(text, each, False, row, texts) for text, each in zip(texts, ids, strict=True)]
    scores = score(config, rollouts, {"probability": lambda _: [rlpr.debiased(question["raw"], question["baseline"])]})
    if config["method"] == "rosa":
        marked = [rosa.mark(config, text, row, rewards) for text, rewards in zip(texts, scores, strict=True)]
        return rosa.advantages_of(config, marked, random.Random(0))
    values = [value for rewards in scores for value in rewards.values()]
    if config["method"] == "rlpr":
        return [*values, rlpr.penalised(config, texts[0], weighted_sum(scores[0], config["reward_weights"]))]
    return values


def answer(question: dict[str, Any]) -> list[float | None] | str:
    """A refusal is its message."""
    try:
        return [None if math.isnan(value) else value for value in values_of(question)]
    except SystemExit as refusal:
        return str(refusal)


if __name__ == "__main__":
    print(json.dumps([[answer(question) for question in kind] for kind in json.loads(sys.stdin.buffer.read())]))
