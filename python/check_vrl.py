"""Runs a Verifiable RL model that the studio saved, in PyTorch.

    python check_vrl.py FOLDER < features.json

The input maps each slot's name to its rows. The output has each row's probability, prediction and decision path.
"""

import json
import sys
from dataclasses import dataclass
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor, nn


class Perceptron(nn.Module):
    """The layout of Verifiable RL's own code: its tensors are net.0, net.2, net.4 and net.6."""

    def __init__(self, inputs: int, hidden: int, outputs: int) -> None:
        super().__init__()
        half = hidden // 2
        self.net = nn.Sequential(
            nn.Linear(inputs, hidden),
            nn.ReLU(),
            nn.Linear(hidden, half),
            nn.ReLU(),
            nn.Linear(half, half),
            nn.ReLU(),
            nn.Linear(half, outputs),
        )

    def forward(self, states: Tensor) -> Tensor:
        logits: Tensor = self.net(states)
        return logits


@dataclass
class Model:
    names: list[str]
    config: dict[str, float]
    policy: Perceptron
    classifier: Perceptron

    def state(self, case: list[Tensor], revealed: list[int]) -> Tensor:
        parts = [values * (slot in revealed) for slot, values in enumerate(case)]
        if self.config.get("mask_bits"):
            parts.append(torch.tensor([float(slot in revealed) for slot in range(len(case))]))
        return torch.cat(parts)

    @torch.no_grad()
    def predict(self, case: list[Tensor]) -> dict[str, object]:
        """Greedily, one query at a time."""
        stop = len(self.names)
        queries: list[int] = []
        path: list[str] = []
        for _ in range(int(self.config["max_steps"])):
            logits = self.policy(self.state(case, queries))
            if self.config.get("mask_revealed"):
                logits[queries] = -torch.inf
            action = int(logits.argmax())
            if action == stop and len(queries) < self.config["predict_min_queries"] and logits[:stop].isfinite().any():
                action = int(logits[:stop].argmax())
            path.append([*self.names, "stop"][action])
            if action == stop:
                break
            queries.append(action)
        probability = float(self.classifier(self.state(case, queries)).sigmoid())
        prediction = int(probability >= self.config["predict_threshold"])
        return {"probability": probability, "prediction": prediction, "decisionPath": path}

    def predict_all(self, features: dict[str, list[list[float]]]) -> list[dict[str, object]]:
        slots = [torch.tensor(features[name], dtype=torch.float32) for name in self.names]
        return [self.predict(list(case)) for case in zip(*slots, strict=True)]


def load(folder: Path) -> Model:
    meta = json.loads((folder / "meta.json").read_text(encoding="utf-8"))
    names, config = meta["slot_names"], meta["config"]
    inputs = sum(meta["slot_dims"].values()) + (len(names) if config.get("mask_bits") else 0)
    policy = Perceptron(inputs, config["policy_hidden"], len(names) + 1)
    classifier = Perceptron(inputs, config["clf_hidden"], 1)
    policy.load_state_dict(load_file(folder / "policy.safetensors"))
    classifier.load_state_dict(load_file(folder / "classifier.safetensors"))
    return Model(names, config, policy, classifier)


def main() -> None:
    print(json.dumps(load(Path(sys.argv[1])).predict_all(json.load(sys.stdin))))


if __name__ == "__main__":
    main()
