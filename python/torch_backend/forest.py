"""Token trees, one for each prompt, in which a shared prefix runs once and the backward pass repeats no product."""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention

from torch_backend.model import Matrix, Model


class Recalled(torch.autograd.Function):
    """A product whose result is known already. Its backward pass also adds to the adapter's gradient."""

    @staticmethod
    def forward(context: Any, x: Tensor, result: Tensor, matrix: Matrix, scale: float) -> Tensor:  # noqa: ANN401
        context.known = (x, matrix, scale)
        return result.view_as(result)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None, None, None]:  # noqa: ANN401
        x, matrix, scale = context.known
        del context.known
        for part in matrix.parts:
            own = gradient[:, part.rows]
            part.b.grad.addmm_(own.T, x @ part.a.T, alpha=scale)
            part.a.grad.addmm_((own @ part.b).T, x, alpha=scale)
        return gradient @ matrix.merged, None, None, None


class Forest:
    """A token's slot is its place in its tree, in order of arrival. It holds only while the weights do not change."""

    def __init__(self, model: Model, trees: int, capacity: int, trains: bool) -> None:
        config = model.config
        self.model = model
        self.sizes = [0] * trees
        self.ids = torch.zeros(trees, capacity, dtype=torch.long)
        # Whether a slot is another's ancestor, or that slot itself.
        self.sees = np.zeros((trees, capacity, capacity), dtype=bool)
        self.cache = torch.zeros(
            config.num_hidden_layers, 2, trees, config.num_key_value_heads, capacity, config.head_dim
        )
        self.outputs = torch.empty(trees, capacity, config.hidden_size)
        self.products = [torch.empty(trees, capacity, len(each.frozen)) for each in model.matrices if trains]

    def grow(self, tokens: list[list[int]]) -> None:
        """Runs new tokens, each given as [tree, its parent's slot or -1, id], with parents first."""
        before, new_slots = list(self.sizes), []
        for tree, parent, _ in tokens:
            slot = self.sizes[tree]
            self.sizes[tree] += 1
            self.sees[tree, slot] = self.sees[tree, parent] if parent >= 0 else False
            self.sees[tree, slot, slot] = True
            new_slots.append(slot)
        trees, _, ids = torch.tensor(tokens).T
        slots = torch.tensor(new_slots)
        self.ids[trees, slots] = ids
        size = max(self.sizes)
        sees = torch.from_numpy(self.sees)[trees, slots, :size]

        # Each tree's new queries are padded to one number, and those that share a key head are stacked.
        config = self.model.config
        sharing = config.num_attention_heads // config.num_key_value_heads
        places = slots - torch.tensor(before)[trees]
        most = int(places.max()) + 1
        mask = torch.zeros(len(before), most, size)
        mask[trees, places] = torch.where(sees, 0.0, -torch.inf)
        mask = mask.repeat_interleave(sharing, dim=1)[:, None]
        padded = torch.zeros(len(before), config.num_key_value_heads, most, sharing, config.head_dim)

        def project(index: int, x: Tensor) -> Tensor:
            result = x @ self.model.matrices[index].merged.T
            if self.products:
                self.products[index][trees, slots] = result
            return result

        def attend(layer: int, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
            all_keys, all_values = self.cache[layer, :, :, :, :size]
            all_keys[trees, :, slots], all_values[trees, :, slots] = keys, values
            padded[trees, :, places] = queries.unflatten(1, (-1, sharing))
            mixed = scaled_dot_product_attention(padded.flatten(2, 3), all_keys, all_values, mask)
            return torch.unflatten(mixed, 2, (most, sharing))[trees, :, places].flatten(1)

        embedded = self.model.decoder.embed_tokens(ids)
        self.outputs[trees, slots] = self.model.run(embedded, sees.sum(dim=1) - 1, project, attend)

    def replay(self, tree: int, slots: list[int]) -> Tensor:
        """The outputs at these slots again, as a graph whose backward pass trains the adapter."""
        needed = torch.from_numpy(self.sees[tree, slots].any(axis=0)).nonzero()[:, 0]
        size = len(needed)
        # A slice copies nothing.
        kept = slice(size) if needed[-1] == size - 1 else needed
        sees = torch.from_numpy(self.sees[tree])[kept][:, kept]
        positions = sees.sum(dim=1) - 1
        leaves = sees[sees.sum(dim=0) == 1]
        trunk = int(leaves.all(dim=0).sum())
        # Past the trunk, attention runs on each leaf's path, which is far less than on every pair of slots.
        paths = torch.nn.utils.rnn.pad_sequence([leaf.nonzero()[:, 0] for leaf in leaves], batch_first=True)
        causal = torch.ones(paths.shape[1], paths.shape[1], dtype=torch.bool).tril()[trunk:]
        owners = leaves[:, trunk:].int().argmax(dim=0)

        def project(index: int, x: Tensor) -> Tensor:
            known: Tensor = Recalled.apply(  # type: ignore[no-untyped-call]
                x, self.products[index][tree, kept], self.model.matrices[index], self.model.scale
            )
            return known

        def attend(_: int, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
            q, k, v = (each[None, :trunk].transpose(1, 2) for each in (queries, keys, values))
            mixed = scaled_dot_product_attention(q, k, v, is_causal=True, enable_gqa=True)[0].transpose(0, 1)
            if trunk == size:
                return mixed.flatten(1)
            picks = ((queries, paths[:, trunk:]), (keys, paths), (values, paths))
            q, k, v = (each.index_select(0, at.flatten()).unflatten(0, at.shape).transpose(1, 2) for each, at in picks)
            branches = scaled_dot_product_attention(q, k, v, attn_mask=causal, enable_gqa=True).transpose(1, 2)
            order = owners * branches.shape[1] + positions[trunk:] - trunk
            return torch.cat([mixed, branches.flatten(0, 1).index_select(0, order)]).flatten(1)

        embedded = self.model.decoder.embed_tokens(self.ids[tree, kept]).requires_grad_()
        return self.model.run(embedded, positions, project, attend)[torch.searchsorted(needed, torch.tensor(slots))]
