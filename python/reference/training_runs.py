"""The ten-step runs of the fixtures: every loss on Llama and Qwen, with varied options, and two on other families."""

import math
import random
from dataclasses import dataclass

from reference.grpo import Group, Rollout, Settings

# Below the special tokens of both tokenizers.
ORDINARY_IDS = range(285)


@dataclass(frozen=True)
class Run:
    model: str
    settings: Settings
    lora: bool
    # Why TRL 1.20 gives other weights, if it does.
    departure: str | None = None

    @property
    def name(self) -> str:
        return self.settings.loss_type


RUNS = [
    Run(
        "llama",
        Settings(loss_type="grpo", learning_rate=4e-3, temperature=0.7, num_iterations=2, beta=0.1, weight_decay=0.3),
        lora=True,
    ),
    Run(
        "llama",
        # Micro-batches of six cut through the groups of four.
        Settings(
            loss_type="bnpo",
            learning_rate=2e-3,
            per_device_train_batch_size=6,
            mask_truncated_completions=True,
            entropy_coef=0.05,
            lr_scheduler_type="linear",
            warmup_steps=3,
            weight_decay=0.5,
        ),
        lora=False,
    ),
    Run(
        "llama",
        Settings(
            loss_type="dr_grpo",
            learning_rate=6e-3,
            scale_rewards="none",
            steps_per_generation=4,
            epsilon=0.1,
            epsilon_high=0.15,
            max_grad_norm=100.0,
        ),
        lora=True,
    ),
    Run(
        "llama",
        Settings(
            loss_type="dapo",
            learning_rate=2e-3,
            num_iterations=4,
            epsilon=0.05,
            epsilon_high=0.08,
            delta=1.1,
            mask_truncated_completions=True,
            max_grad_norm=0.2,
        ),
        lora=False,
    ),
    Run(
        "qwen2",
        Settings(
            loss_type="grpo",
            learning_rate=1e-3,
            importance_sampling_level="sequence",
            steps_per_generation=4,
            num_iterations=2,
            epsilon=0.02,
            epsilon_high=0.03,
            mask_truncated_completions=True,
            weight_decay=0.5,
        ),
        lora=False,
    ),
    Run(
        "qwen2",
        Settings(
            loss_type="bnpo",
            learning_rate=5e-3,
            scale_rewards="batch",
            num_iterations=3,
            temperature=1.3,
            beta=0.3,
            use_bias_correction_kl=True,
            lr_scheduler_type="cosine",
            warmup_steps=2,
        ),
        lora=True,
    ),
    Run(
        "qwen2",
        Settings(
            loss_type="dr_grpo",
            learning_rate=2e-3,
            scale_rewards="none",
            beta=0.2,
            adam_beta1=0.8,
            adam_beta2=0.95,
            adam_epsilon=1e-4,
        ),
        lora=False,
    ),
    Run(
        "qwen2",
        Settings(
            loss_type="dapo",
            learning_rate=4e-3,
            per_device_train_batch_size=8,
            gradient_accumulation_steps=1,
            steps_per_generation=1,
            entropy_coef=0.2,
            temperature=0.8,
            lr_scheduler_type="constant_with_warmup",
            warmup_steps=4,
        ),
        lora=True,
    ),
    Run(
        "qwen3",
        Settings(
            loss_type="grpo",
            learning_rate=3e-3,
            importance_sampling_level="sequence",
            num_iterations=3,
            epsilon=0.04,
            epsilon_high=0.06,
            beta=0.05,
            per_device_train_batch_size=8,
            gradient_accumulation_steps=1,
            steps_per_generation=1,
            entropy_coef=0.03,
        ),
        lora=True,
    ),
    Run(
        "qwen3",
        Settings(loss_type="bnpo", learning_rate=1e-3, temperature=0.7, num_iterations=2, weight_decay=1.0),
        lora=False,
    ),
    Run(
        "qwen3",
        Settings(
            loss_type="dr_grpo",
            learning_rate=2e-3,
            scale_rewards="batch",
            gradient_accumulation_steps=1,
            per_device_train_batch_size=8,
            entropy_coef=0.1,
            mask_truncated_completions=True,
            lr_scheduler_type="cosine",
        ),
        lora=False,
    ),
    Run(
        "qwen3",
        Settings(
            loss_type="dapo",
            learning_rate=5e-3,
            num_iterations=5,
            epsilon_high=0.28,
            # Below the upper clipping limit, delta also caps tokens with a positive advantage.
            delta=1.05,
            beta=0.04,
            max_grad_norm=0.5,
        ),
        lora=True,
    ),
    Run(
        "llama-biased",
        Settings(loss_type="dapo", learning_rate=3e-3, steps_per_generation=4, weight_decay=0.5, max_grad_norm=0.8),
        lora=False,
        departure="TRL 1.20 multiplies this loss by the number of updates that a batch is split into",
    ),
    Run(
        "llama-biased",
        Settings(
            loss_type="grpo",
            learning_rate=2e-2,
            importance_sampling_level="sequence",
            num_iterations=3,
            beta=0.5,
            use_bias_correction_kl=True,
        ),
        lora=True,
        departure="TRL 1.20 corrects the KL with each token's ratio, not the sequence's",
    ),
    Run(
        "llama-biased",
        Settings(loss_type="dr_grpo", learning_rate=1e-2, entropy_coef=0.5),
        lora=True,
        departure="TRL 1.20 averages the entropy bonus over each micro-batch, not over the update",
    ),
    *(
        Run(model, Settings(loss_type=loss, learning_rate=2e-3, weight_decay=0.3), lora=loss == "grpo")
        for model in ("gemma3", "lfm2", "phi3", "smollm3", "granite", "granite4", "mistral")
        for loss in ("grpo", "bnpo")
    ),
]


def random_ids(source: random.Random, shortest: int, longest: int) -> list[int]:
    return source.choices(ORDINARY_IDS, k=source.randint(shortest, longest))


def random_batches(source: random.Random, settings: Settings, stop_id: int) -> list[list[Group]]:
    """Enough generation batches for the run. Prompts share a start, and the run's second group has equal rewards."""
    system_ids = random_ids(source, 5, 5)
    longest = settings.max_completion_length
    # With few words, raising one rollout raises others too, so that ratios also move against their advantages.
    words = source.sample(ORDINARY_IDS, 4)

    def rollout(flat: bool) -> Rollout:
        truncated = source.random() < 0.25
        ids = source.choices(words, k=longest)
        if not truncated:
            ids[source.randrange(longest) :] = [stop_id]
        return Rollout(ids, truncated, reward=0.5 if flat else round(source.uniform(-1, 2), 2))

    def group(flat: bool) -> Group:
        return Group(system_ids + random_ids(source, 1, 6), [rollout(flat) for _ in range(settings.num_generations)])

    groups = settings.per_device_train_batch_size * settings.steps_per_generation // settings.num_generations
    steps_per_batch = settings.steps_per_generation * settings.num_iterations // settings.gradient_accumulation_steps
    return [
        [group(flat=(batch, index) == (0, 1)) for index in range(groups)]
        for batch in range(math.ceil(settings.max_steps / steps_per_batch))
    ]
