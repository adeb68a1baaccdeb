"""How likely the policy finds a reference answer: after a rollout's reasoning, and straight after the prompt."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import torch
from torch import nn
from transformers import PreTrainedTokenizerFast

from . import Config, Rollout
from .prompts import prompt_text
from .rlpr import debiased, lead_in
from .tags import opening_of


class Prober:
    def __init__(self, config: Config, model: nn.Module, tokenizer: PreTrainedTokenizerFast) -> None:
        self.config, self.model, self.tokenizer = config, model, tokenizer
        self.baselines: dict[tuple[str, str], float] = {}
        self.trained = [weight for weight in model.parameters() if weight.requires_grad]
        self.start = [weight.detach().clone() for weight in self.trained] if config["rlpr_debias"] else []

    def rewards(self, rollouts: Sequence[Rollout]) -> list[float]:
        values = []
        for rollout in rollouts:
            prompt, reference = prompt_text(self.tokenizer, rollout.row["prompt"]), rollout.row["answers"][0]
            raw = self.after_reasoning(prompt, rollout.text, reference)
            values.append(debiased(raw, self.baseline(prompt, reference)))
        return values

    def after_reasoning(self, prompt: str, reply: str, reference: str) -> float | None:
        reasoning = lead_in(self.config["rlpr_format_mode"], reply)
        return (
            None
            if reasoning is None
            else self.score(prompt.removesuffix(opening_of(prompt)) + reasoning, reference, " </answer>")
        )

    def baseline(self, prompt: str, reference: str) -> float | None:
        """Under the weights that this run started from. None without debiasing."""
        if not self.config["rlpr_debias"]:
            return None
        if (prompt, reference) not in self.baselines:
            with self.starting_weights():
                self.baselines[prompt, reference] = self.score(f"{prompt} ", reference, " ") or 0
        return self.baselines[prompt, reference]

    @contextmanager
    def starting_weights(self) -> Iterator[None]:
        current = [weight.data for weight in self.trained]
        for weight, start in zip(self.trained, self.start, strict=True):
            weight.data = start.to(weight.device)
        try:
            yield
        finally:
            for weight, data in zip(self.trained, current, strict=True):
                weight.data = data

    @torch.no_grad()
    def score(self, before: str, reference: str, after: str) -> float | None:
        """The whole text is tokenised afresh, and a token counts if it overlaps the reference."""
        encoded = self.tokenizer(before + reference + after, add_special_tokens=False, return_offsets_mapping=True)
        start, end = len(before), len(before + reference)
        chosen = [place for place, (a, b) in enumerate(encoded["offset_mapping"]) if a < end and b > start]
        if not chosen or not reference:
            return None
        stop = chosen[-1] + (2 if self.config["rlpr_score_next_token"] else 1)
        ids = torch.tensor(encoded["input_ids"][:stop], device=self.trained[0].device)
        targets = ids[chosen[0] :, None]
        logits = self.model(input_ids=ids[None, :-1], logits_to_keep=len(targets), use_cache=False).logits[0]
        logprobs = (logits.float() / self.config["temperature"]).log_softmax(-1).gather(-1, targets)
        aggregates = {
            "mean": logprobs.exp().mean(),
            "geometric_mean": logprobs.mean().exp(),
            "product": logprobs.sum().exp(),
            "mean_log": logprobs.mean(),
        }
        return float(aggregates[self.config["rlpr_aggregation"]])
