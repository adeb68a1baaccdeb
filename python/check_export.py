"""Runs train.py on each exported folder, given with its arguments as JSON, and prints the rollouts that TRL scored."""

import contextlib
import json
import math
import sys
from pathlib import Path
from typing import Any
from unittest.mock import patch

sys.path.insert(0, str(Path(__file__).parent / "cluster"))

import train
from studio import Row
from studio.trainer import StudioTrainer


def rollouts_of(folder: str, arguments: list[str]) -> list[dict[str, Any]]:
    lines = []

    class Recorder(StudioTrainer):
        def _generate_and_score_completions(self, inputs: list[Row]) -> dict[str, Any]:
            batch = super()._generate_and_score_completions(inputs)
            for place, (row, rewards) in enumerate(zip(inputs, self.scores, strict=True)):
                prompt, completion = (
                    batch[f"{part}_ids"][place][batch[f"{part}_mask"][place].bool()].tolist()
                    for part in ("prompt", "completion")
                )
                line = {"record": json.loads(row["record"]), "prompt_ids": prompt, "completion_ids": completion}
                line["rewards"] = {name: None if math.isnan(value) else value for name, value in rewards.items()}
                line["is_masked"] = "tool_mask" in batch and not batch["tool_mask"][place][0]
                lines.append(line | {"advantage": float(batch["advantages"][place])})
            return batch

    with (
        patch.multiple(train, FOLDER=Path(folder), StudioTrainer=Recorder),
        patch.object(sys, "argv", ["train.py", *arguments]),
        contextlib.redirect_stdout(sys.stderr),
    ):
        train.main()
    return lines


if __name__ == "__main__":
    print(json.dumps([rollouts_of(*each) for each in json.loads(sys.stdin.buffer.read())]))
