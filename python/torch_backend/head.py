"""Distributions over the next token, and draws from them with the engine's own noise (src/gpu/kernels/sample.ts)."""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

BARRED = -1e30


@dataclass
class Distributions:
    # The ids that any row allows, in rising order.
    ids: Tensor
    # [rows, ids]
    logprobs: Tensor

    @property
    def entropies(self) -> Tensor:
        return -(self.logprobs.exp() * self.logprobs).sum(dim=1)

    def of(self, rows: Tensor, chosen: Tensor) -> Tensor:
        return self.logprobs[rows, torch.searchsorted(self.ids, chosen)]


def distributions(head: Tensor, outputs: Tensor, allowed: list[list[int] | None], temperature: float) -> Distributions:
    """Without a grammar, every entry of `allowed` is None."""
    listed = [each for each in allowed if each is not None]
    if not listed:
        return Distributions(torch.arange(len(head)), (outputs @ head.T / temperature).log_softmax(dim=1))
    ids = torch.tensor(sorted({each for row in listed for each in row}))
    bars = torch.full((len(listed), len(ids)), BARRED)
    for row, own in enumerate(listed):
        bars[row, torch.searchsorted(ids, torch.tensor(own))] = 0
    return Distributions(ids, (outputs @ head[ids].T / temperature + bars).log_softmax(dim=1))


def scramble(value: NDArray[np.uint32]) -> NDArray[np.uint32]:
    x = (value ^ (value >> 16)) * np.uint32(0x7FEB352D)
    x = (x ^ (x >> 15)) * np.uint32(0x846CA68B)
    return np.asarray(x ^ (x >> 16), dtype=np.uint32)


def draw(among: Distributions, keys: list[int], positions: list[int]) -> Tensor:
    """An id for each row. `positions` are those of the tokens that are drawn."""
    seeds = scramble(np.array(keys, dtype=np.uint32) + scramble(np.array(positions, dtype=np.uint32)))
    scrambled_ids = scramble(among.ids.numpy().astype(np.uint32))
    winners = []
    for seed, logprobs in zip(seeds, among.logprobs, strict=True):
        uniform = ((torch.from_numpy(scramble(seed ^ scrambled_ids).astype(np.float32)) + 0.5) / 2**32).clamp(
            max=0.9999999
        )
        winners.append((logprobs - (-(-uniform).log1p()).log()).argmax())
    return among.ids[torch.stack(winners)]
