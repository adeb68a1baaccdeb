"""Replays a step of a run in PyTorch, and compares the log-probabilities with those that the run logged.

The run needs `log_completions: true`. Step 1 was drawn from the weights that RL started from, which are the `final/`
of the same config trained with `max_steps=0`.
"""

import argparse
import json
from pathlib import Path
from typing import Any

import torch
import yaml
from torch import nn

from reference.scoring import load_model, score


def load_weights(folder: Path, base: str) -> nn.Module:
    return load_model(base, folder) if (folder / "adapter_config.json").exists() else load_model(folder)


@torch.no_grad()
def compare(model: nn.Module, rollouts: list[dict[str, Any]], temperature: float) -> dict[str, float]:
    errors = []
    forced = unlisted = 0
    for rollout in rollouts:
        ids = rollout["completion_ids"]
        allowed = rollout.get("allowed_ids")
        replayed = score(model, rollout["prompt_ids"], ids, temperature, allowed)[0]
        difference = torch.tensor(rollout["logprobs"]) - replayed
        if "episode" in rollout:
            # What answered the model between its turns was not drawn.
            own = [token for exchange in rollout["episode"]["exchanges"] for token in range(*exchange["tokens"])]
            difference = difference[own]
        if allowed is not None:
            forced += sum(choices is not None and len(choices) == 1 for choices in allowed)
            # A set of over 1,000 ids is not logged. Banning ids can only raise a log-probability, so these tokens
            # are held to that bound alone.
            is_unlisted = torch.tensor([choices is None for choices in allowed])
            unlisted += int(is_unlisted.sum())
            difference = torch.where(is_unlisted, difference.clamp(max=0), difference)
        errors.append(difference.abs())
    error = torch.cat(errors)
    return {
        "rollouts": len(rollouts),
        "compared_tokens": len(error) - forced - unlisted,
        "forced_tokens": forced,
        "bounded_tokens": unlisted,
        "max_error": float(error.max()),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("run", type=Path, help="the run's folder")
    parser.add_argument("--weights", type=Path, help="the adapter or model that drew the step (default: the base)")
    parser.add_argument("--base", help="the base model (default: the run's model_name_or_path)")
    parser.add_argument("--step", type=int, default=1)
    parser.add_argument("--tolerance", type=float, default=2e-3)
    arguments = parser.parse_args()

    log = arguments.run / "rollouts.jsonl"
    if not log.exists():
        raise SystemExit(f"{log}: no such file. Train with log_completions: true.")
    with log.open(encoding="utf-8") as lines:
        rollouts = [rollout for rollout in map(json.loads, lines) if rollout["step"] == arguments.step]
    if not rollouts:
        raise SystemExit(f"{log}: step {arguments.step} has no rollouts.")

    config = yaml.safe_load((arguments.run / "config.yaml").read_text(encoding="utf-8"))
    base = arguments.base or config["model_name_or_path"]
    if base == "starter":
        base = str(Path(__file__).parent.parent / "public/starter")
    model = load_weights(arguments.weights, base) if arguments.weights else load_model(base)

    result = compare(model, rollouts, float(config["temperature"]))
    print(json.dumps(result))
    if result["compared_tokens"] == 0:
        raise SystemExit("Every token was forced or drawn from an unlisted set, so nothing could be compared.")
    if not result["max_error"] <= arguments.tolerance:
        raise SystemExit(f"The log-probabilities differ by {result['max_error']:.2e}, over {arguments.tolerance}.")


if __name__ == "__main__":
    main()
