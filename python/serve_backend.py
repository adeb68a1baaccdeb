"""Answers scripts/torch/policy.ts: each line of input is a JSON call, [name, arguments], and gets a JSON line back."""

import json
import sys
from typing import TypedDict

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor

from torch_backend.forest import Forest
from torch_backend.head import distributions, draw
from torch_backend.model import Model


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
    # The loss's gradients at the id's log-probability, and at the entropy.
    gradients: list[float]


class Backend:
    model: Model
    forest: Forest
    optimizer: torch.optim.AdamW
    # The adapter's values, Adam's moments and the reference policy, as the engine names them.
    banks: dict[str, dict[str, Tensor]]

    def open(self, folder: str, adapter: str, scale: float) -> None:
        values = {name: tensor.clone() for name, tensor in load_file(adapter).items()}
        self.model = Model(folder, values, scale)
        self.banks = {"values": values}
        for bank in ("firstMoments", "secondMoments", "reference"):
            self.banks[bank] = {name: torch.zeros_like(tensor) for name, tensor in values.items()}
        self.optimizer = torch.optim.AdamW(values.values())
        for name, tensor in values.items():
            self.optimizer.state[tensor].update(
                exp_avg=self.banks["firstMoments"][name], exp_avg_sq=self.banks["secondMoments"][name]
            )

    def save(self, bank: str, path: str) -> None:
        save_file(self.banks[bank], path)

    def load(self, bank: str, path: str) -> None:
        for name, tensor in load_file(path).items():
            self.banks[bank][name].copy_(tensor)

    def keep_reference(self) -> None:
        for name, tensor in self.banks["values"].items():
            self.banks["reference"][name].copy_(tensor)

    def use(self, bank: str) -> None:
        self.model.merge(self.banks[bank])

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
        logprobs = among.of(torch.arange(len(ids)), ids)
        return list(zip(ids.tolist(), logprobs.tolist(), among.entropies.tolist(), strict=True))

    def score(self, targets: list[Target], temperature: float, trains: bool) -> list[list[float]]:
        """A log-probability and an entropy for each target, all of which are in one tree."""
        # Sequences that begin alike have targets at one slot, which share a distribution.
        keys = [(each["slot"], str(each["allowed"])) for each in targets]
        distinct = dict(zip(keys, targets, strict=True))
        row_of = {key: row for row, key in enumerate(distinct)}
        tree, slots = targets[0]["tree"], [each["slot"] for each in distinct.values()]
        outputs = self.forest.replay(tree, slots) if trains else self.forest.outputs[tree, slots]
        among = distributions(self.model.head, outputs, [each["allowed"] for each in distinct.values()], temperature)
        rows, ids = torch.tensor([row_of[key] for key in keys]), torch.tensor([each["id"] for each in targets])
        scores = torch.stack([among.of(rows, ids), among.entropies[rows]], dim=1)
        if trains:
            scores.backward(torch.tensor([each["gradients"] for each in targets], dtype=torch.float32))
        return scores.tolist()

    def step(self, settings: dict[str, float], steps: int) -> str:
        """`steps` have been taken before. Gives the gradient's norm as text, because JSON has no infinity."""
        self.optimizer.param_groups[0].update(
            lr=settings["learningRate"],
            betas=(settings["beta1"], settings["beta2"]),
            eps=settings["epsilon"],
            weight_decay=settings["weightDecay"],
        )
        norm = torch.nn.utils.clip_grad_norm_(self.model.adapter.values(), settings["maxGradNorm"] or torch.inf)
        if norm.isfinite():
            for state in self.optimizer.state.values():
                state["step"] = torch.tensor(float(steps))
            self.optimizer.step()
            self.use("values")
        self.optimizer.zero_grad(set_to_none=False)
        return json.dumps(float(norm))

    def reset(self) -> None:
        self.optimizer.zero_grad(set_to_none=False)
        for bank in ("firstMoments", "secondMoments"):
            for tensor in self.banks[bank].values():
                tensor.zero_()


def main() -> None:
    torch.set_flush_denormal(True)
    backend = Backend()
    for line in sys.stdin:
        name, arguments = json.loads(line)
        print(json.dumps(getattr(backend, name)(**arguments)), flush=True)


if __name__ == "__main__":
    main()
