"""Makes python/fixtures: small random models, and what transformers and peft compute on them in f32.

rope.json                       RoPE frequencies at real sizes
MODEL/model/, MODEL/adapter/    saved by transformers and peft
MODEL/tokens.json               ids of some texts and chats
MODEL/scores.json               sequences, with log-probabilities and entropies, without and with the adapter
MODEL/gradients-*.safetensors   of those scores, summed with the weights in scores.json
MODEL/runs/NAME.json            a run's settings, rollouts and figures for each step
MODEL/runs/NAME.safetensors     the trained weights after it
"""

import argparse
import json
import random
import shutil
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import save_file

from reference.grpo import train
from reference.rope_cases import rope_cases
from reference.scoring import load_model, score, trainable
from reference.small_models import SMALL_MODELS, write_adapter, write_model
from reference.small_tokenizers import CHATS, TEXTS, tokenise
from reference.training_runs import RUNS, Run, random_batches, random_ids

TEMPERATURE = 0.8

# A ratio this near a clipping limit could fall on either side of it, depending on the adapter's rounding.
MIN_CLIP_MARGIN = 2e-5


def write_json(path: Path, value: object) -> None:
    path.write_text(json.dumps(value, separators=(",", ":")) + "\n")


def random_sequence(source: random.Random, prompt_ids: list[int], length: int) -> dict[str, Any]:
    return {
        "prompt_ids": prompt_ids,
        "completion_ids": random_ids(source, length, length),
        "logprob_weights": [round(source.uniform(-1, 1), 3) for _ in range(length)],
        "entropy_weights": [round(source.uniform(-1, 1), 3) for _ in range(length)],
    }


def random_sequences(source: random.Random) -> list[dict[str, Any]]:
    """Prompts with a common start. One completion is long, one is a single token, and one is under a grammar."""
    system_ids = random_ids(source, 7, 7)
    sequences = []
    for prompt_length, completion_lengths in [(3, [5, 1, 9]), (40, [30, 4]), (1, [6]), (2, [7])]:
        prompt_ids = system_ids + random_ids(source, prompt_length, prompt_length)
        sequences += [random_sequence(source, prompt_ids, length) for length in completion_lengths]
    guided = sequences[-1]
    guided["allowed_ids"] = [
        sorted({token, *random_ids(source, others, others)})
        for token, others in zip(guided["completion_ids"], [0, 40, 3, 0, 0, 1, 0], strict=True)
    ]
    return sequences


def write_scores(folder: Path, source: random.Random) -> None:
    sequences = random_sequences(source)
    fixture: dict[str, Any] = {"temperature": TEMPERATURE, "sequences": sequences}
    for mode, adapter in [("full", None), ("lora", folder / "adapter")]:
        model = load_model(folder / "model", adapter)
        fixture[mode] = {"logprobs": [], "entropies": []}
        for sequence in sequences:
            ids = sequence["prompt_ids"], sequence["completion_ids"]
            logprobs, entropies = score(model, *ids, TEMPERATURE, sequence.get("allowed_ids"))
            objective = logprobs @ torch.tensor(sequence["logprob_weights"])
            (objective + entropies @ torch.tensor(sequence["entropy_weights"])).backward()
            fixture[mode]["logprobs"].append(logprobs.tolist())
            fixture[mode]["entropies"].append(entropies.tolist())
        gradients = {name: weight.grad for name, weight in trainable(model).items() if weight.grad is not None}
        save_file(gradients, folder / f"gradients-{mode}.safetensors")
    write_json(folder / "scores.json", fixture)


def write_run(folder: Path, run: Run) -> None:
    settings = run.settings
    stop_id = json.loads((folder / "model/generation_config.json").read_text())["eos_token_id"][-1]
    batches = random_batches(random.Random(f"{run.model}/{run.name}"), settings, stop_id)
    model = load_model(folder / "model", folder / "adapter" if run.lora else None)
    steps = train(model, batches, settings)

    counts = {key: sum(step[key] for step in steps) for key in ("clipped_low", "clipped_high", "capped")}
    margin = min(step["margin"] for step in steps)
    print(f"{run.model}/{run.name}: {counts}, margin {margin:.1e}, gradient norm {steps[0]['grad_norm']:.2f}")
    if settings.epsilon_high is not None and not (counts["clipped_low"] and counts["clipped_high"]):
        raise SystemExit("This run is meant to be clipped on both sides, and is not.")
    if settings.delta is not None and not counts["capped"]:
        raise SystemExit("This run is meant to reach delta, and does not.")
    if margin < MIN_CLIP_MARGIN:
        raise SystemExit("A ratio is within rounding of a clipping limit.")

    (folder / "runs").mkdir(exist_ok=True)
    fixture = {
        "lora": run.lora,
        "departure": run.departure,
        "settings": asdict(settings),
        "batches": [[asdict(group) for group in groups] for groups in batches],
        "steps": steps,
    }
    write_json(folder / f"runs/{run.name}.json", fixture)
    weights = {name: weight.detach() for name, weight in trainable(model).items()}
    save_file(weights, folder / f"runs/{run.name}.safetensors")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--output", type=Path, default=Path(__file__).parent / "fixtures")
    parser.add_argument("models", nargs="*", help="make only these")
    arguments = parser.parse_args()
    output: Path = arguments.output
    wanted = arguments.models or [small.name for small in SMALL_MODELS]
    output.mkdir(parents=True, exist_ok=True)
    torch.set_num_threads(1)

    write_json(output / "rope.json", rope_cases())
    for seed, small in enumerate(SMALL_MODELS):
        if small.name not in wanted:
            continue
        torch.manual_seed(seed)
        folder = output / small.name
        if folder.exists():
            shutil.rmtree(folder)
        write_model(small, folder / "model")
        write_adapter(small.name, small.lora, folder / "model", folder / "adapter")
        write_json(folder / "tokens.json", tokenise(folder / "model", TEXTS, CHATS))
        write_scores(folder, random.Random(seed))
    for run in RUNS:
        if run.model in wanted:
            write_run(output / run.model, run)


if __name__ == "__main__":
    main()
