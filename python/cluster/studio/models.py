"""The weights that a run starts from, and those that it hands back to the studio."""

import json
from pathlib import Path

import torch
from peft import LoraConfig, PeftModel, get_peft_model
from torch import nn
from transformers import AutoModelForCausalLM, PreTrainedTokenizerFast

from . import Config
from .prompts import RAW_TEMPLATE, template_of
from .settings import uses_bf16

ADAPTER_CONFIG = "adapter_config.json"
TOKENIZER = "tokenizer.json"
# In the studio these stand for every projection, whatever a model calls its own.
EVERY_PROJECTION = {"q_proj", "k_proj", "v_proj", "o_proj", "gate_proj", "up_proj", "down_proj"}
TRAINED_WITH = "rollout_studio.json"
TEMPLATE_KEYS = ("apply_chat_template", "chat_template", "chat_template_kwargs")


def load_whole(name: str | Path, revision: str, frozen: bool) -> tuple[nn.Module, PreTrainedTokenizerFast]:
    # Trained weights stay in f32, because 16 bits would round a small update away.
    dtype = torch.bfloat16 if frozen and uses_bf16() else torch.float32
    model = AutoModelForCausalLM.from_pretrained(name, revision=revision, dtype=dtype)
    # AutoTokenizer would drop some of tokenizer.json's rules, which the studio follows.
    tokenizer = PreTrainedTokenizerFast.from_pretrained(name, revision=revision)
    return model, tokenizer


def load_exported(config: Config, folder: Path) -> tuple[nn.Module, PreTrainedTokenizerFast]:
    weights, base = folder / "weights", folder / "base"
    if not (weights / ADAPTER_CONFIG).exists():
        return load_whole(weights, "main", frozen=False)
    name = base if base.exists() else config["model_name_or_path"]
    model, tokenizer = load_whole(name, config["model_revision"], frozen=True)
    if (weights / TOKENIZER).exists():
        tokenizer = PreTrainedTokenizerFast.from_pretrained(weights)
    return PeftModel.from_pretrained(model, weights, is_trainable=True), tokenizer


def load_another(config: Config) -> tuple[nn.Module, PreTrainedTokenizerFast]:
    model, tokenizer = load_whole(config["model_name_or_path"], config["model_revision"], frozen=config["use_peft"])
    tokenizer.chat_template = template_of(config, tokenizer.chat_template)
    if not config["use_peft"]:
        return model, tokenizer
    targets = config["lora_target_modules"]
    lora = LoraConfig(
        task_type="CAUSAL_LM",
        r=config["lora_r"],
        lora_alpha=config["lora_alpha"],
        use_rslora=config["use_rslora"],
        target_modules="all-linear" if set(targets) >= EVERY_PROJECTION else targets,
    )
    return get_peft_model(model, lora), tokenizer


def save_for_studio(
    config: Config, model: nn.Module, tokenizer: PreTrainedTokenizerFast, exported: Path, final: Path, step: int
) -> None:
    """With the prompt and the format, so that the studio scores it as it did the weights that left."""
    if isinstance(model, PeftModel):
        # The name that the studio knows it by, and not base/.
        model.peft_config["default"].base_model_name_or_path = config["model_name_or_path"]
        model.save_pretrained(final, selected_adapters=["default"], save_embedding_layers=False)
        has_own_template = tokenizer.chat_template == RAW_TEMPLATE or any(config[key] for key in TEMPLATE_KEYS)
        if has_own_template or (exported / TOKENIZER).exists():
            tokenizer.save_pretrained(final)
    else:
        for part in (model, tokenizer):
            part.save_pretrained(final)  # type: ignore[operator, unused-ignore]
    trained_with = json.loads((exported / TRAINED_WITH).read_text(encoding="utf-8"))
    model_keys = ("model_name_or_path", "model_revision", "use_peft", "lora_r", "lora_alpha", "load_in_4bit")
    trained_with["config"] |= {key: config[key] for key in (*model_keys, *TEMPLATE_KEYS)}
    (final / TRAINED_WITH).write_text(json.dumps(trained_with | {"step": step}) + "\n", encoding="utf-8")
