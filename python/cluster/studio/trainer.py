"""TRL's GRPOTrainer, with the studio's prompts and stop strings, paid by the config's method."""

import json
import random
from collections.abc import Callable
from functools import partial
from statistics import fmean
from typing import Any
from unittest.mock import patch

import torch
from accelerate.utils import gather_object
from datasets import Dataset
from torch import Tensor, nn
from transformers import PreTrainedTokenizerFast
from trl import GRPOConfig, GRPOTrainer

from . import Config, Rollout, Row, multi_answer, rlpr, rosa
from .probes import Prober
from .prompts import Messages, decoded, ends_at_stop, opening, prompt_ids
from .rewards import log_name, paid_names, score, weighted_sum

# No reward can have this name.
TOTAL = "(total)"


class StudioTrainer(GRPOTrainer):  # type: ignore[misc]
    def __init__(
        self,
        config: Config,
        model: nn.Module,
        tokenizer: PreTrainedTokenizerFast,
        arguments: GRPOConfig,
        train: Dataset,
        test: Dataset | None,
    ) -> None:
        self.studio = config
        # This process's share of the latest batch: each rollout's rewards and, under ROSA, its marks.
        self.scores: list[dict[str, float]] = []
        self.marked: list[rosa.Marked] = []
        functions = [self.reward_function(name, log_name(config, name)) for name in paid_names(config)]
        if config["method"] == "grpo":
            arguments.reward_weights = config["reward_weights"]
        else:
            # The papers' totals are no weighted sums, so TRL only logs their parts.
            arguments.reward_weights = [0] * len(functions) + [1]
            functions.append(self.reward_function(TOTAL, "total"))
        super().__init__(
            model, functions, args=arguments, train_dataset=train, eval_dataset=test, processing_class=tokenizer
        )
        if self.ref_model is not None:
            # TRL loads it by name, and so without the warm-up.
            self.accelerator.unwrap_model(self.ref_model).load_state_dict(model.state_dict())
        # Made before a resume loads its checkpoint, so that the baselines stay those of the start.
        is_probed = config["method"] == "rlpr"
        self.of_policy = {"probability": Prober(config, self.model, tokenizer).rewards} if is_probed else {}

    def reward_function(self, name: str, logged_as: str) -> Callable[..., list[float]]:
        def values(**_: object) -> list[float]:
            return [rewards[name] for rewards in self.scores]

        values.__name__ = logged_as
        return values

    def _tokenize_prompts(self, prompts: list[Messages]) -> tuple[list[list[int]], None, dict[str, object]]:
        return [prompt_ids(self.processing_class, prompt) for prompt in prompts], None, {}

    def is_stopped(self, ids: list[int]) -> bool:
        return bool(self.studio["stop"]) and ends_at_stop(self.processing_class, self.studio["stop"], ids)

    def is_truncated(self, ids: list[int]) -> bool:
        return ids[-1] not in self.eos_token_ids and not self.is_stopped(ids)

    def _generate_single_turn(self, prompts: list[list[int]], *rest: object) -> tuple[Any, ...]:
        """TRL has no stop strings. A completion ends with the token that finishes one, and keeps it."""
        if not self.studio["stop"]:
            return tuple(super()._generate_single_turn(prompts, *rest))
        widths = []

        def have_stopped(ids: Tensor, _scores: object, **_: object) -> Tensor:
            # The first call has the padded prompts and one token.
            widths.append(ids.shape[1] - 1)
            return torch.tensor([self.is_stopped(each) for each in ids[:, widths[0] :].tolist()], device=ids.device)

        model = self.accelerator.unwrap_model(self.model)
        with patch.object(model, "generate", partial(model.generate, stopping_criteria=[have_stopped])):
            completions, *for_each_token = super()._generate_single_turn(prompts, *rest)
        # What follows is padding or, from vLLM, more text.
        ends = [next((n for n in range(1, len(ids)) if self.is_stopped(ids[:n])), len(ids)) for ids in completions]
        return tuple(
            lists and [each[:end] for each, end in zip(lists, ends, strict=True)]
            for lists in (completions, *for_each_token)
        )

    def _generate(self, prompts: list[Messages]) -> tuple[Any, ...]:
        """TRL would take a completion that ends at a stop string for one that was cut off."""
        prompt_lists, completions, mask, *rest = super()._generate(prompts)
        if self.studio["stop"]:
            truncated = [self.is_truncated(ids) for ids in completions]
            metrics = self._metrics["train" if self.model.training else "eval"]
            metrics["completions/clipped_ratio"][-1] = fmean(gather_object(truncated))
            for name in ("mean", "min", "max"):
                del metrics[f"completions/{name}_terminated_length"]
            self.mask_truncated_completions = False
            if self.args.mask_truncated_completions:
                mask = [[int(not is_cut)] * len(ids) for ids, is_cut in zip(completions, truncated, strict=True)]
        return prompt_lists, completions, mask, *rest

    def rollouts_of(self, inputs: list[Row], completions: list[list[int]]) -> list[Rollout]:
        tokenizer = self.processing_class
        tags = [opening(tokenizer, row["prompt"]) for row in inputs]
        written = [decoded(tokenizer, [each for each in ids if each not in self.eos_token_ids]) for ids in completions]
        texts = [
            text if text.lstrip().startswith("<think>") else tag + text for tag, text in zip(tags, written, strict=True)
        ]
        # A group may lie across processes.
        batch, size = gather_object(texts), self.num_generations if self.model.training else self.num_generations_eval
        first = self.accelerator.process_index * len(texts)
        rollouts = []
        for place, (text, ids, row) in enumerate(zip(texts, completions, inputs, strict=True), first):
            group, record = batch[place - place % size :][:size], json.loads(row["record"])
            rollouts.append(Rollout(text, ids, self.is_truncated(ids), {**row, "record": record}, group))
        return rollouts

    def _calculate_rewards(self, inputs: list[Row], prompts: object, texts: object, ids: list[list[int]]) -> Any:  # noqa: ANN401
        rollouts = self.rollouts_of(inputs, ids)
        self.scores, self.marked = score(self.studio, rollouts, self.of_policy), []
        if self.studio["method"] != "grpo":
            for rollout, rewards in zip(rollouts, self.scores, strict=True):
                rewards[TOTAL] = self.total(rollout, rewards)
        return super()._calculate_rewards(inputs, prompts, texts, ids)

    def total(self, rollout: Rollout, rewards: dict[str, float]) -> float:
        config = self.studio
        if config["method"] == "rosa":
            marked = rosa.mark(config, rollout.text, rollout.row, rewards)
            self.marked.append(marked)
            self._log_metric("accuracy", marked.right)
            return marked.mean
        if config["method"] == "rlpr":
            return rlpr.penalised(config, rollout.text, weighted_sum(rewards, config["reward_weights"]))
        # Held-out rows are scored as at the end, so that a weight on a schedule is one yardstick.
        step = self.state.global_step if self.model.training else 2**53
        return weighted_sum(rewards, multi_answer.weights_at(config, step, self.state.max_steps))

    def _generate_and_score_completions(self, inputs: list[Row]) -> dict[str, Any]:
        """Under ROSA, replaces TRL's advantages. A group may lie across processes."""
        batch: dict[str, Any] = super()._generate_and_score_completions(inputs)
        if self.marked and self.model.training:
            marked, size = gather_object(self.marked), self.num_generations
            draws = random.Random(f"{self.args.seed} {self.state.global_step}")
            groups = [marked[first : first + size] for first in range(0, len(marked), size)]
            advantages = [each for group in groups for each in rosa.advantages_of(self.studio, group, draws)]
            first = self.accelerator.process_index * len(self.marked)
            batch["advantages"] = torch.tensor(advantages[first : first + len(self.marked)]).to(batch["advantages"])
        return batch
