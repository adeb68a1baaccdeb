"""A bias-free Llama with a LoRA adapter. Its layers leave their matrix products and their attention to the caller."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import rms_norm, silu
from transformers import AutoModelForCausalLM

# The projections that read one input are one matrix.
GROUPS = (
    ("self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj"),
    ("self_attn.o_proj",),
    ("mlp.gate_proj", "mlp.up_proj"),
    ("mlp.down_proj",),
)


@dataclass
class Part:
    """One adapted projection, and its rows in the matrix."""

    rows: slice
    # The names of A and B.
    names: tuple[str, str]
    a: Tensor
    b: Tensor


@dataclass
class Matrix:
    frozen: Tensor
    # With the adapter added.
    merged: Tensor
    parts: list[Part]


# (the matrix's number, its input) -> its output
type Project = Callable[[int, Tensor], Tensor]
# (layer, queries, keys, values), each [tokens, heads, head width] -> [tokens, width]
type Attend = Callable[[int, Tensor, Tensor, Tensor], Tensor]


class Model:
    def __init__(self, folder: str, adapter: dict[str, Tensor], scale: float) -> None:
        whole = AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32).requires_grad_(False)
        self.config = whole.config
        self.decoder = whole.model
        self.head: Tensor = whole.lm_head.weight
        self.adapter = adapter
        self.scale = scale
        self.matrices = [self._matrix(layer, names) for layer in range(len(whole.model.layers)) for names in GROUPS]
        for tensor in adapter.values():
            tensor.grad = torch.zeros_like(tensor)
        self.merge(adapter)

    def _matrix(self, layer: int, names: tuple[str, ...]) -> Matrix:
        weights = [self.decoder.layers[layer].get_submodule(name).weight for name in names]
        parts, first = [], 0
        for name, weight in zip(names, weights, strict=True):
            a, b = (f"base_model.model.model.layers.{layer}.{name}.lora_{half}.weight" for half in "AB")
            if a in self.adapter:
                parts.append(Part(slice(first, first + len(weight)), (a, b), self.adapter[a], self.adapter[b]))
            first += len(weight)
        frozen = torch.cat(weights)
        return Matrix(frozen, frozen.clone(), parts)

    def merge(self, adapter: dict[str, Tensor]) -> None:
        """Sets the values that forward passes use: the adapter's own whenever they have changed, or a reference's."""
        for matrix in self.matrices:
            for part in matrix.parts:
                a, b = (adapter[name] for name in part.names)
                torch.addmm(matrix.frozen[part.rows], b, a, alpha=self.scale, out=matrix.merged[part.rows])

    def run(self, x: Tensor, positions: Tensor, project: Project, attend: Attend) -> Tensor:
        """From embeddings to what the head reads, both [tokens, width]."""
        config = self.config
        heads = [config.num_attention_heads, config.num_key_value_heads]
        cos, sin = (each[0, :, None] for each in self.decoder.rotary_emb(x, positions[None]))
        half = config.head_dim // 2
        sin = torch.cat([-sin[..., :half], sin[..., half:]], dim=-1)

        def norm(value: Tensor, gain: Tensor) -> Tensor:
            return rms_norm(value, gain.shape, gain, config.rms_norm_eps)

        for index, layer in enumerate(self.decoder.layers):
            first = len(GROUPS) * index
            mixed = project(first, norm(x, layer.input_layernorm.weight)).unflatten(1, (-1, config.head_dim))
            turning, values = mixed.split([sum(heads), heads[1]], dim=1)
            queries, keys = torch.addcmul(turning * cos, turning.roll(half, dims=-1), sin).split(heads, dim=1)
            x = x + project(first + 1, attend(index, queries, keys, values))
            gate, up = project(first + 2, norm(x, layer.post_attention_layernorm.weight)).chunk(2, dim=1)
            x = x + project(first + 3, silu(gate) * up)
        return norm(x, self.decoder.norm.weight)
