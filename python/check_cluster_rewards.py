"""Scores completions with the rewards of cluster/. It reads lists of questions as JSON, and prints lists of numbers."""

import json
import random
import sys
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).parent / "cluster"))

from studio import multi_answer, rlpr, rosa


def answer(question: dict[str, Any]) -> list[float]:
    config, texts = question["config"], question["texts"]
    row = {"aliases": False, "source": "", **question["row"]}
    if config["method"] == "rosa":
        return rosa.advantages_of(config, [rosa.mark(config, text, row) for text in texts], random.Random(0))
    if config["method"] == "rlpr":
        rewards, total = rlpr.score_of(config, texts[0], row, question["raw"], question["baseline"])
        return [*rewards.values(), total]
    return list(multi_answer.rewards_of(config, texts[0], row).values())


if __name__ == "__main__":
    print(json.dumps([[answer(question) for question in kind] for kind in json.loads(sys.stdin.buffer.read())]))
