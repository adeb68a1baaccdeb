"""Answers scripts/torch/twin.ts: each line of input is a JSON call, [name, arguments], and gets a line of JSON back."""

import json
import sys
from typing import TypedDict

import torch
from safetensors.torch import load_file, save_file

from twin.forest import Forest
from twin.head import distributions, draw
from twin.model import Model


class Query(TypedDict):
    """The distribution after one token of a tree."""

    tree: int
    slot: int
    allowed: list[int] | None


class Draw(Query):
    key: int
    position: int


class Target(Query):
    id: int
    # The loss's slopes at the id's log-probability, and at the entropy.
    slopes: list[float]


class Twin:
    model: Model
    forest: Forest
    optimizer: torch.optim.AdamW

    def open(self, name: str, adapter: str, scale: float) -> None:
        self.model = Model(name, {key: value.clone() for key, value in load_file(adapter).items()}, scale)
        self.reset()

    def save(self, path: str) -> None:
        save_file(self.model.adapter, path)

    def plant(self, trees: int, capacity: int, trains: bool) -> None:
        # The old one goes first, or both would be in memory at once.
        vars(self).pop("forest", None)
        self.forest = Forest(self.model, trees, capacity, trains)

    def grow(self, tokens: list[list[int]]) -> None:
        self.forest.grow(tokens)

    def draw(self, draws: list[Draw], temperature: float) -> list[tuple[int, float, float]]:
        outputs = self.forest.outputs[[each["tree"] for each in draws], [each["slot"] for each in draws]]
        among = distributions(self.model.head, outputs, [each["allowed"] for each in draws], temperature)
        ids = draw(among, [each["key"] for each in draws], [each["position"] for each in draws])
        return list(zip(ids.tolist(), among.of(ids).tolist(), among.entropies.tolist(), strict=True))

    def score(self, targets: list[Target], temperature: float, trains: bool) -> list[list[float]]:
        """A log-probability and an entropy for each target, all of which are in one tree."""
        tree, slots = targets[0]["tree"], [each["slot"] for each in targets]
        outputs = self.forest.replay(tree, slots) if trains else self.forest.outputs[tree, slots]
        among = distributions(self.model.head, outputs, [each["allowed"] for each in targets], temperature)
        scores = torch.stack([among.of(torch.tensor([each["id"] for each in targets])), among.entropies], dim=1)
        if trains:
            scores.backward(torch.tensor([each["slopes"] for each in targets], dtype=torch.float32))
        return scores.tolist()

    def step(self, settings: dict[str, float]) -> float:
        self.optimizer.param_groups[0].update(
            lr=settings["learningRate"],
            betas=(settings["beta1"], settings["beta2"]),
            eps=settings["epsilon"],
            weight_decay=settings["weightDecay"],
        )
        norm = torch.nn.utils.clip_grad_norm_(self.model.adapter.values(), settings["maxGradNorm"] or torch.inf)
        self.optimizer.step()
        self.optimizer.zero_grad(set_to_none=False)
        self.model.merge()
        return float(norm)

    def reset(self) -> None:
        self.optimizer = torch.optim.AdamW(self.model.adapter.values())


def main() -> None:
    torch.set_flush_denormal(True)
    twin = Twin()
    for line in sys.stdin:
        name, arguments = json.loads(line)
        print(json.dumps(getattr(twin, name)(**arguments)), flush=True)


if __name__ == "__main__":
    main()
