"""From config.yaml and --set to TRL's arguments."""

import dataclasses
import difflib
import re
from pathlib import Path
from typing import Any

import torch
import yaml
from trl import GRPOConfig, SFTConfig

from . import Config

# These mean the same in the studio and in TRL.
OPTIMISER_KEYS = ("seed", "adam_beta1", "adam_beta2", "adam_epsilon", "weight_decay", "max_grad_norm")
GRPO_KEYS = (
    *OPTIMISER_KEYS,
    "lr_scheduler_kwargs",
    *("run_name", "shuffle_dataset", "learning_rate", "lr_scheduler_type", "max_steps", "num_train_epochs"),
    *("num_generations", "max_completion_length", "temperature", "top_p", "min_p", "repetition_penalty"),
    *("per_device_train_batch_size", "gradient_accumulation_steps", "num_iterations"),
    *("loss_type", "scale_rewards", "importance_sampling_level", "epsilon", "epsilon_high", "delta"),
    *("beta", "use_bias_correction_kl", "entropy_coef", "mask_truncated_completions"),
    *("eval_steps", "num_generations_eval", "save_strategy", "save_steps", "save_total_limit"),
)
# The studio's other keys that the rewards, the data and the warm-up read. The prompts were fixed at the export.
OWN_KEYS = re.compile(
    r"reward_(funcs|weights)|sft_.*|max_prompt_length|top_k|warmup_.*|eval_strategy|.*generation.*|.*adaptive_brier.*"
    r"|strict_scoring|more_than_one_correctness_point|enforce_uniqueness|confidences_sum_to_less_than_1"
    r"|rlpr_(?!template|format_mode).*|rosa_(objective|weights|sampled_rewards|inverse_temp.*|diversity.*|length.*)"
    r"|answer_extractor|cosine_.*|repetition_.*|max_completion_len|soft_punish_cache|reward_(regex|json_schema)|judge_.*"
)
ANOTHER_MODELS_KEYS = re.compile(r"model_revision|use_peft|use_rslora|lora_.*|.*chat_template.*")


def parse_value(text: str) -> object:
    # PyYAML takes 1e-5 for text.
    return float(text) if re.fullmatch(r"[+-]?\d+(\.\d*)?[eE][+-]?\d+", text) else yaml.safe_load(text)


def read_settings(path: Path, assignments: list[str], model: str | None) -> tuple[dict[str, Any], dict[str, object]]:
    """The studio's config, and the keys that go straight to GRPOConfig."""
    config: dict[str, Any] = yaml.safe_load(path.read_text(encoding="utf-8"))
    trl_keys = [field.name for field in dataclasses.fields(GRPOConfig)]
    if model:
        config |= {"model_name_or_path": model, "model_revision": "main"}
    extra = {}
    for assignment in assignments:
        key, sign, text = assignment.partition("=")
        if not sign:
            raise SystemExit(f"--set {assignment}: write it as key=value.")
        if key not in config and key not in trl_keys:
            nearest = difflib.get_close_matches(key, [*config, *trl_keys], 1)
            advice = f" Did you mean {nearest[0]}?" if nearest else ""
            raise SystemExit(f"--set {key}: neither {path.name} nor GRPOConfig has this key.{advice}")
        try:
            value = parse_value(text)
        except yaml.YAMLError:
            raise SystemExit(f"--set {key}: the value is not valid YAML.") from None
        # YAML 1.1 reads the strategy "no" as false.
        value = "no" if key.endswith("_strategy") and value is False else value
        is_read = key in GRPO_KEYS or OWN_KEYS.fullmatch(key) or (model and ANOTHER_MODELS_KEYS.fullmatch(key))
        if key in config and is_read:
            config[key] = value
        elif key in trl_keys and not ANOTHER_MODELS_KEYS.fullmatch(key):
            extra[key] = value
        else:
            cause = "it applies only with --model" if ANOTHER_MODELS_KEYS.fullmatch(key) else "the export fixed it"
            raise SystemExit(f"--set {key}: this cannot change here, because {cause}.")
    if len(config["reward_funcs"]) != len(config["reward_weights"]):
        raise SystemExit("reward_weights must have one entry for each of reward_funcs.")
    return config, extra


def uses_bf16() -> bool:
    return torch.cuda.is_available() and torch.cuda.is_bf16_supported()


def machine_arguments() -> dict[str, object]:
    on_gpu = torch.cuda.is_available()
    return {
        "use_cpu": not on_gpu,
        "bf16": uses_bf16(),
        "activation_checkpointing": on_gpu,
        "ddp_find_unused_parameters": False,
        "logging_steps": 1,
        "report_to": "none",
    }


def grpo_arguments(config: Config, extra: dict[str, object], output: Path, has_test: bool) -> GRPOConfig:
    """Batch sizes are each process's, so a step takes as many times the rollouts as there are processes."""
    size, samples = config["per_device_train_batch_size"], config["num_generations_eval"]
    drawn = config["generation_batch_size"]
    translated = {
        "steps_per_generation": drawn // size if drawn else config["steps_per_generation"],
        "top_k": config["top_k"] or 0,
        "warmup_steps": config["warmup_steps"] or config["warmup_ratio"],
        "eval_strategy": config["eval_strategy"] if has_test else "no",
        "per_device_eval_batch_size": samples * max(1, size // samples),
    }
    return GRPOConfig(str(output), **{key: config[key] for key in GRPO_KEYS} | translated | machine_arguments() | extra)


def warm_up_arguments(config: Config, output: Path) -> SFTConfig:
    return SFTConfig(
        str(output),
        max_steps=config["sft_steps"],
        per_device_train_batch_size=config["sft_batch_size"],
        learning_rate=config["sft_learning_rate"],
        lr_scheduler_type="constant",
        max_length=None,
        save_strategy="no",
        **{key: config[key] for key in OPTIMISER_KEYS},
        **machine_arguments(),
    )
