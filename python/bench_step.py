"""The benchmark's GRPO step in transformers and peft, as TRL takes it: in bf16 on a GPU or if asked, else in f32.

`rollout bench` gives it a folder with the problem. It names its device, and then takes a step for each line of input.
Given `compiled`, it decodes with a static cache, and both decoding and training go through torch.compile.
"""

import json
import sys
from pathlib import Path
from typing import Any

import torch
from peft import LoraConfig, get_peft_model, set_peft_model_state_dict
from safetensors.torch import load_file
from transformers import AutoConfig, AutoModelForCausalLM, CompileConfig

DEVICE = "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
DTYPE = torch.bfloat16 if DEVICE != "cpu" or "bf16" in sys.argv[2:] else torch.float32
IS_COMPILED = "compiled" in sys.argv[2:]
# What the backward pass keeps of a token: in each layer for each unit of width, and for each logit.
BYTES_PER_WIDTH, BYTES_PER_LOGIT = 70, 12


class DrawnLogprobs:
    """A logits processor that notes each drawn token's log-probability. All of Qwen3's logits would take 20 GB."""

    def __init__(self) -> None:
        self.columns: list[torch.Tensor] = []
        self.last: torch.Tensor | None = None

    def note(self, ids: torch.Tensor) -> None:
        if self.last is not None:
            self.columns.append(self.last.gather(1, ids[:, -1:]))

    def __call__(self, ids: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
        self.note(ids)
        self.last = scores.log_softmax(-1)
        return scores


def load_model(folder: Path, problem: dict[str, Any]) -> torch.nn.Module:
    shape, lora = problem["architecture"], problem["lora"]
    config = AutoConfig.for_model(
        shape["family"],
        vocab_size=shape["vocabSize"],
        hidden_size=shape["width"],
        intermediate_size=shape["mlpWidth"],
        num_hidden_layers=shape["layers"],
        num_attention_heads=shape["heads"],
        num_key_value_heads=shape["kvHeads"],
        head_dim=shape["headWidth"],
        rms_norm_eps=shape["normEpsilon"],
        tie_word_embeddings=True,
        eos_token_id=None,
    )
    tensors = load_file(folder / "weights.safetensors")
    base = AutoModelForCausalLM.from_config(config)
    base.load_state_dict(tensors, strict=False)
    # Only the parameters: RoPE's frequencies stay in f32, as from_pretrained leaves them.
    for parameter in base.parameters():
        parameter.data = parameter.data.to(DTYPE)
    adapter = LoraConfig(r=lora["rank"], lora_alpha=lora["alpha"], target_modules=lora["targets"])
    model: torch.nn.Module = get_peft_model(base.to(DEVICE), adapter)
    set_peft_model_state_dict(model, {name: tensor for name, tensor in tensors.items() if "lora_" in name})
    return model


def micro_batch(rollouts: int, tokens: int, length: int, shape: dict[str, Any]) -> int:
    """It divides the rollouts, so that one compiled graph serves."""
    if DEVICE == "cuda":
        room = torch.cuda.mem_get_info()[1] / 3
    else:
        room = torch.mps.recommended_max_memory() / 3 if DEVICE == "mps" else 4e9
    each = BYTES_PER_WIDTH * shape["width"] * shape["layers"] * tokens + BYTES_PER_LOGIT * shape["vocabSize"] * length
    return max(size for size in range(1, rollouts + 1) if rollouts % size == 0 and (size == 1 or size * each <= room))


def compiled_decoding() -> dict[str, object]:
    config = CompileConfig()
    # Without it, transformers compiles only on a graphics card.
    config._compile_all_devices = True
    return {"cache_implementation": "static", "compile_config": config}


def take_step(model: Any, optimizer: torch.optim.Optimizer, problem: dict[str, Any]) -> dict[str, object]:  # noqa: ANN401
    group, length, shape = problem["rolloutsPerPrompt"], problem["completionTokens"], problem["architecture"]
    prompts = torch.tensor(problem["promptIds"], device=DEVICE).repeat_interleave(group, 0)
    precision = torch.autocast(DEVICE, DTYPE, enabled=torch.bfloat16 == DTYPE)
    drawn = DrawnLogprobs()
    with precision:
        ids = model.generate(
            prompts,
            attention_mask=torch.ones_like(prompts),
            max_new_tokens=length,
            do_sample=True,
            top_k=0,
            logits_processor=[drawn],
            **(compiled_decoding() if IS_COMPILED else {}),
        )
    drawn.note(ids)
    completions, sampled = ids[:, -length:], drawn.columns

    rewards = completions.float().mean(1).view(-1, group) / shape["vocabSize"]
    gradients = -(rewards - rewards.mean(1, keepdim=True)).flatten() / completions.numel()
    size = micro_batch(len(ids), ids.shape[1], length, shape)
    for rows, targets, weights in zip(ids.split(size), completions.split(size), gradients.split(size), strict=True):
        with precision:
            logits = model(rows[:, :-1], logits_to_keep=length, use_cache=False).logits
        logprobs = logits.float().log_softmax(-1).gather(2, targets[..., None])
        (logprobs.sum((1, 2)) * weights).sum().backward()
    norm = torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
    optimizer.step()
    optimizer.zero_grad()
    return {"completionIds": completions.tolist(), "logprobs": torch.cat(sampled, 1).tolist(), "gradNorm": norm.item()}


def main() -> None:
    folder = Path(sys.argv[1])
    problem = json.loads((folder / "problem.json").read_text())
    model, adam = load_model(folder, problem), problem["adam"]
    if IS_COMPILED:
        # Only calls of the wrapper itself: generate goes past it, and compiles its own.
        model.compile()
    trained = [parameter for parameter in model.parameters() if parameter.requires_grad]
    betas = (adam["beta1"], adam["beta2"])
    optimizer = torch.optim.AdamW(trained, adam["learningRate"], betas, adam["epsilon"], weight_decay=0, fused=True)
    print(json.dumps({"device": DEVICE, "isHalfPrecision": torch.bfloat16 == DTYPE}), flush=True)
    for _ in sys.stdin:
        print(json.dumps(take_step(model, optimizer, problem)), flush=True)


if __name__ == "__main__":
    main()
