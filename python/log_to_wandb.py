"""Loads a run's metrics into Weights & Biases. It needs `pip install wandb pyyaml`.

The folder is one that `rollout train` wrote, or a zip from the app, unpacked. Only the numbers and the config are sent.
"""

import argparse
import json
from pathlib import Path

import wandb
import yaml

Metrics = dict[str, float]


def read_log(path: Path) -> list[Metrics]:
    """Each line's numbers. A run that was killed may have left half a last line, which is passed over."""
    lines = []
    texts = path.read_text(encoding="utf-8").split("\n") if path.exists() else []
    for number, text in enumerate(texts, 1):
        try:
            values = json.loads(text)
        except json.JSONDecodeError:
            if number == len(texts) or not text.strip():
                continue
            raise SystemExit(f"{path}, line {number}: this is not JSON.") from None
        if not isinstance(values, dict) or not isinstance(values.get("step"), int):
            raise SystemExit(f"{path}, line {number}: there is no step.")
        lines.append({key: value for key, value in values.items() if isinstance(value, (int, float))})
    return lines


def panel_name(key: str) -> str:
    """As transformers names them, so that this run and one of TRL share their panels."""
    if key == "step":
        return "train/global_step"
    return f"eval/{key.removeprefix('eval_')}" if key.startswith("eval_") else f"train/{key}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path)
    parser.add_argument("--project", default="rollout-studio")
    parser.add_argument("--entity")
    arguments = parser.parse_args()
    folder = arguments.run
    if not (folder / "metrics.jsonl").is_file():
        raise SystemExit(f"{folder}: not a run's folder: it has no metrics.jsonl.")
    steps, warm_up = read_log(folder / "metrics.jsonl"), read_log(folder / "warm-up.jsonl")
    config_file = folder / "config.yaml"
    config = yaml.safe_load(config_file.read_text(encoding="utf-8")) if config_file.exists() else {}

    name = config.get("run_name") or folder.resolve().name
    with wandb.init(project=arguments.project, entity=arguments.entity, name=name, config=config) as run:
        run.define_metric("*", step_metric="train/global_step")
        run.define_metric("warm_up/*", step_metric="warm_up/step")
        for line in warm_up:
            run.log({f"warm_up/{key}": value for key, value in line.items()})
        for line in steps:
            run.log({panel_name(key): value for key, value in line.items()})


if __name__ == "__main__":
    main()
