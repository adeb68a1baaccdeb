"""Loads a model in f32 and scores one completion at a time, with no padding, cache or shared prefix."""

from collections.abc import Sequence
from pathlib import Path

import torch
from peft import PeftModel
from torch import Tensor, nn
from transformers import AutoConfig, AutoModelForCausalLM, AutoModelForImageTextToText
from transformers.utils import logging

logging.disable_progress_bar()

# Each token's candidates; None means the whole vocabulary.
type AllowedIds = Sequence[Sequence[int] | None]


def load_model(model: str | Path, adapter: str | Path | None = None) -> nn.Module:
    """With an adapter, only the adapter is trainable."""
    sees = AutoConfig.from_pretrained(model).model_type == "idefics3"
    auto = AutoModelForImageTextToText if sees else AutoModelForCausalLM
    loaded: nn.Module = auto.from_pretrained(model, dtype=torch.float32, attn_implementation="eager")
    if adapter is not None:
        loaded = PeftModel.from_pretrained(loaded, adapter, is_trainable=True)
    return loaded.eval()


def trainable(model: nn.Module) -> dict[str, Tensor]:
    """By the names that they have in a saved file, which leave out PEFT's name for the adapter."""
    return {name.replace(".default", ""): weight for name, weight in model.named_parameters() if weight.requires_grad}


def score(
    model: nn.Module,
    prompt_ids: Sequence[int],
    completion_ids: Sequence[int],
    temperature: float = 1.0,
    allowed_ids: AllowedIds | None = None,
    pixel_values: Tensor | None = None,
) -> tuple[Tensor, Tensor]:
    """Each completion token's log-probability, and the entropy of the distribution that it was drawn from."""
    inputs = torch.tensor([[*prompt_ids, *completion_ids[:-1]]])
    images = {} if pixel_values is None else {"pixel_values": pixel_values}
    output = model(input_ids=inputs, logits_to_keep=len(completion_ids), use_cache=False, **images)
    logits = output.logits[0] / temperature
    banned = torch.zeros_like(logits, dtype=torch.bool)
    for position, allowed in enumerate(allowed_ids or []):
        if allowed is not None:
            banned[position] = True
            banned[position, list(allowed)] = False
    distribution = logits.masked_fill(banned, -torch.inf).log_softmax(-1)
    entropies = -(distribution.exp() * distribution.masked_fill(banned, 0)).sum(-1)
    return distribution[torch.arange(len(completion_ids)), list(completion_ids)], entropies
