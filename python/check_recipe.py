"""Trains with TRL's own `trl grpo` script from each YAML file, on the completions that a studio's run of it drew.

It reads {config, run} for each as JSON, and prints TRL's defaults and what TRL made of each run's rollouts.
"""

import contextlib
import dataclasses
import json
import sys
from itertools import islice
from pathlib import Path
from typing import Any
from unittest.mock import patch

import torch
import trl
from safetensors.torch import load_file
from trl.scripts import grpo

from check_trl import flattened


def replay(config: str, run: Path) -> dict[str, Any]:
    drawn = map(json.loads, (run / "rollouts.jsonl").read_text(encoding="utf-8").strip().split("\n"))
    seen: dict[str, Any] = {"prompt_ids": [], "rewards": [], "advantages": []}

    class Replayer(trl.GRPOTrainer):  # type: ignore[misc]
        def _tokenize_prompts(self, prompts: list[Any]) -> object:
            # GRPOTrainer would close a last turn of the assistant's. TRL's own way to leave it open is this function.
            if isinstance(prompts[0], list) and prompts[0][-1]["role"] == "assistant":
                prompts = [
                    trl.apply_chat_template({"prompt": each}, self.processing_class)["prompt"] for each in prompts
                ]
            return super()._tokenize_prompts(prompts)

        def _generate_single_turn(self, prompt_ids: list[list[int]], *_: object) -> object:
            seen["prompt_ids"] += prompt_ids
            return [line["completion_ids"] for line in islice(drawn, len(prompt_ids))], None, None

        def _calculate_rewards(self, inputs: object, prompts: object, completions: list[Any], ids: object) -> object:
            # TRL's rewards read only chats.
            chats = [[{"content": each}] if isinstance(each, str) else each for each in completions]
            rewards = super()._calculate_rewards(inputs, prompts, chats, ids)
            seen["rewards"] += [[None if value.isnan() else float(value) for value in each] for each in rewards]
            return rewards

        def _generate_and_score_completions(self, inputs: object) -> object:
            batch = super()._generate_and_score_completions(inputs)
            seen["advantages"] += batch["advantages"].tolist()
            return batch

    arguments = grpo.make_parser().parse_args_and_config(["--config", config])
    with patch.object(trl, "GRPOTrainer", Replayer), contextlib.redirect_stdout(sys.stderr):
        grpo.main(*arguments)
    _, settings, model, _ = arguments
    folders = (model.model_name_or_path, settings.output_dir, run / "final")
    start, theirs, ours = (flattened(load_file(Path(folder) / "model.safetensors")) for folder in folders)
    return seen | {"weight_error": float((ours - theirs).norm() / (theirs - start).norm())}


def defaults() -> dict[str, object]:
    fields = [
        field for kind in (trl.ScriptArguments, trl.ModelConfig, trl.GRPOConfig) for field in dataclasses.fields(kind)
    ]
    return {field.name: field.default for field in fields if field.default is not dataclasses.MISSING}


if __name__ == "__main__":
    torch.set_num_threads(1)
    runs = [replay(each["config"], Path(each["run"])) for each in json.loads(sys.stdin.buffer.read())]
    print(json.dumps({"defaults": defaults(), "runs": runs}))
