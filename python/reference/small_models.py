"""Small random models with awkward sizes. Between them they use every option of every family."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from peft import LoraConfig, get_peft_model
from torch import nn
from transformers import AutoConfig, AutoModelForCausalLM

from reference.scoring import load_model, trainable
from reference.small_tokenizers import write_llama_tokenizer, write_qwen_tokenizer

ALL_PROJECTIONS = ["q_proj", "k_proj", "v_proj", "o_proj", "gate_proj", "up_proj", "down_proj"]


@dataclass(frozen=True)
class SmallModel:
    name: str
    config: dict[str, Any]
    lora: dict[str, Any]
    write_tokenizer: Callable[[Path], None]
    stored_as: torch.dtype
    shard_size: str = "1GB"
    # Keeps `config` as it is given, in place of the form that transformers 5 saves.
    old_style_config: bool = False


# Where a family can share these sizes, its tests share the shaders that were compiled for Llama's.
SIZES = {
    "vocab_size": 289,
    "hidden_size": 24,
    "intermediate_size": 36,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "num_key_value_heads": 1,
    "max_position_embeddings": 256,
    "bos_token_id": 285,
    "eos_token_id": 286,
    "pad_token_id": None,
    "tie_word_embeddings": True,
}
GRANITE = {"embedding_multiplier": 1.5, "attention_multiplier": 0.2, "residual_multiplier": 0.7, "logits_scaling": 1.3}


def relative(name: str, config: dict[str, Any], targets: list[str], old_style_config: bool = False) -> SmallModel:
    lora = {"r": 3, "lora_alpha": 6, "target_modules": targets}
    return SmallModel(name, SIZES | config, lora, write_llama_tokenizer, torch.bfloat16, "1GB", old_style_config)


SMALL_MODELS = [
    SmallModel(
        "llama",
        {
            "architectures": ["LlamaForCausalLM"],
            "model_type": "llama",
            "vocab_size": 289,
            "hidden_size": 24,
            "intermediate_size": 37,
            "num_hidden_layers": 2,
            "num_attention_heads": 2,
            "num_key_value_heads": 1,
            "max_position_embeddings": 256,
            "rms_norm_eps": 1e-5,
            "tie_word_embeddings": True,
            "bos_token_id": 285,
            "eos_token_id": 286,
            "rope_theta": 500.0,
            # Of the six wavelengths, one is kept, two are blended and three are stretched.
            "rope_scaling": {
                "rope_type": "llama3",
                "factor": 8.0,
                "low_freq_factor": 1.0,
                "high_freq_factor": 4.0,
                "original_max_position_embeddings": 64,
            },
        },
        {"r": 4, "lora_alpha": 8, "target_modules": ALL_PROJECTIONS},
        write_llama_tokenizer,
        torch.bfloat16,
        old_style_config=True,
    ),
    SmallModel(
        "qwen2",
        {
            "model_type": "qwen2",
            "vocab_size": 293,
            "hidden_size": 24,
            "intermediate_size": 42,
            "num_hidden_layers": 2,
            "num_attention_heads": 6,
            "num_key_value_heads": 2,
            "max_position_embeddings": 256,
            "rope_parameters": {"rope_type": "default", "rope_theta": 100.0},
        },
        {"r": 3, "lora_alpha": 5, "target_modules": ALL_PROJECTIONS, "use_rslora": True},
        write_qwen_tokenizer,
        torch.float16,
        shard_size="30KB",
    ),
    SmallModel(
        "qwen3",
        {
            "model_type": "qwen3",
            "vocab_size": 296,
            "hidden_size": 20,
            "intermediate_size": 32,
            "num_hidden_layers": 2,
            "num_attention_heads": 4,
            "num_key_value_heads": 2,
            "head_dim": 12,
            "max_position_embeddings": 256,
            "tie_word_embeddings": True,
            "rope_parameters": {
                "rope_type": "yarn",
                "rope_theta": 1000.0,
                "factor": 4.0,
                "original_max_position_embeddings": 64,
            },
        },
        {"r": 5, "lora_alpha": 10, "target_modules": ALL_PROJECTIONS},
        write_qwen_tokenizer,
        torch.float32,
    ),
    SmallModel(
        "llama-biased",
        {
            "model_type": "llama",
            "vocab_size": 289,
            "hidden_size": 12,
            "intermediate_size": 19,
            "num_hidden_layers": 3,
            "num_attention_heads": 3,
            "head_dim": 8,
            "max_position_embeddings": 256,
            "attention_bias": True,
            "mlp_bias": True,
            "bos_token_id": 285,
            "eos_token_id": 286,
            "rope_parameters": {"rope_type": "linear", "rope_theta": 50.0, "factor": 2.0},
        },
        {"r": 1, "lora_alpha": 2, "target_modules": ["q_proj", "v_proj", "down_proj"]},
        write_llama_tokenizer,
        torch.bfloat16,
    ),
    relative(
        "gemma3",
        {
            "model_type": "gemma3_text",
            "num_hidden_layers": 3,
            "intermediate_size": 19,
            "head_dim": 16,
            "query_pre_attn_scalar": 11,
            "sliding_window": 5,
            "sliding_window_pattern": 2,
            "rope_theta": 900.0,
            "rope_local_base_freq": 30.0,
            "rope_scaling": {"rope_type": "linear", "factor": 8.0},
        },
        ALL_PROJECTIONS,
        old_style_config=True,
    ),
    relative(
        "lfm2",
        {
            "model_type": "lfm2",
            "num_hidden_layers": 3,
            "num_key_value_heads": 2,
            "full_attn_idxs": [1],
            "block_ff_dim": 31,
            "block_multiple_of": 7,
            "rope_theta": 200.0,
        },
        ["q_proj", "k_proj", "v_proj", "in_proj", "out_proj", "w1", "w2", "w3"],
        old_style_config=True,
    ),
    relative(
        "phi3",
        {
            "model_type": "phi3",
            "hidden_size": 32,
            "intermediate_size": 20,
            "sliding_window": 6,
            "partial_rotary_factor": 0.5,
            "max_position_embeddings": 1024,
            "original_max_position_embeddings": 256,
            "rope_theta": 100.0,
            "rope_scaling": {"type": "longrope", "short_factor": [1.0, 1.2, 1.7, 2.5], "long_factor": [1, 3, 5, 9]},
        },
        ["o_proj", "down_proj", "qkv_proj", "gate_up_proj"],
        old_style_config=True,
    ),
    relative("smollm3", {"model_type": "smollm3", "no_rope_layer_interval": 2}, ALL_PROJECTIONS),
    relative("granite", {"model_type": "granite", "attention_bias": True, "mlp_bias": True} | GRANITE, ALL_PROJECTIONS),
    relative(
        "granite4",
        {
            "model_type": "granitemoehybrid",
            "layer_types": ["attention", "attention"],
            "num_local_experts": 0,
            "num_experts_per_tok": 0,
            "shared_intermediate_size": 20,
            "position_embedding_type": "rope",
            "mamba_n_heads": 4,
        }
        | GRANITE,
        ["q_proj", "k_proj", "v_proj", "o_proj", "input_linear", "output_linear"],
        old_style_config=True,
    ),
    relative("mistral", {"model_type": "mistral", "sliding_window": 4}, ALL_PROJECTIONS),
]


@torch.no_grad()
def randomise(model: nn.Module, gain_offset: float = 0) -> None:
    """A gain of 1, a bias of 0 or a LoRA B of 0 would hide a mistake in the code that uses it."""
    for name, weight in trainable(model).items():
        if "norm" in name:
            weight.uniform_(0.6 - gain_offset, 1.4 - gain_offset)
        elif name.endswith(".bias"):
            weight.normal_(0, 0.2)
        elif "lora_B" in name:
            weight.normal_(0, 0.08)
        elif "embed_tokens" in name or "lm_head" in name:
            weight.normal_(0, 0.3)
        else:
            weight.normal_(0, weight[0].numel() ** -0.5)


def write_model(small: SmallModel, folder: Path) -> None:
    model = AutoModelForCausalLM.from_config(AutoConfig.for_model(**json.loads(json.dumps(small.config))))
    # Gemma stores each gain less one.
    randomise(model, gain_offset=1 if small.config["model_type"] == "gemma3_text" else 0)
    model.to(small.stored_as).save_pretrained(folder, max_shard_size=small.shard_size)
    if small.old_style_config:
        (folder / "config.json").write_text(json.dumps(small.config, indent=2) + "\n")
    small.write_tokenizer(folder)


def write_adapter(name: str, lora: dict[str, Any], model_folder: Path, folder: Path) -> None:
    model = get_peft_model(load_model(model_folder), LoraConfig(task_type="CAUSAL_LM", **lora))
    randomise(model)
    model.save_pretrained(folder)
    (folder / "README.md").unlink()
    # PEFT records an absolute path, and its targets in an order that changes from run to run.
    path = folder / "adapter_config.json"
    config = json.loads(path.read_text()) | lora | {"base_model_name_or_path": name}
    path.write_text(json.dumps(config, indent=2) + "\n")
