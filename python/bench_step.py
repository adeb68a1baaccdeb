"""The benchmark's GRPO step in transformers and peft, as TRL takes it: in bf16 on CUDA or if asked, else in f32.

`rollout bench` gives it a folder with the problem. It names its device, and then takes a step for each line of input.
"""

import json
import sys
from pathlib import Path
from typing import Any

import torch
from peft import LoraConfig, get_peft_model, set_peft_model_state_dict
from safetensors.torch import load_file
from transformers import LlamaConfig, LlamaForCausalLM

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
DTYPE = torch.bfloat16 if DEVICE == "cuda" or "bf16" in sys.argv[2:] else torch.float32
# A rollout of the reference step keeps about 0.4 GB for the backward pass.
BYTES_PER_TOKEN_AND_LAYER = 40_000


def load_model(folder: Path, problem: dict[str, Any]) -> torch.nn.Module:
    shape, lora = problem["architecture"], problem["lora"]
    config = LlamaConfig(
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
    base = LlamaForCausalLM(config)
    base.load_state_dict(tensors, strict=False)
    # Only the parameters: RoPE's frequencies stay in f32, as from_pretrained leaves them.
    for parameter in base.parameters():
        parameter.data = parameter.data.to(DTYPE)
    adapter = LoraConfig(r=lora["rank"], lora_alpha=lora["alpha"], target_modules=lora["targets"])
    model: torch.nn.Module = get_peft_model(base.to(DEVICE), adapter)
    set_peft_model_state_dict(model, {name: tensor for name, tensor in tensors.items() if "lora_" in name})
    return model


def micro_batch(tokens: int, layers: int) -> int:
    room = torch.cuda.mem_get_info()[1] / 3 if DEVICE == "cuda" else 4e9
    return max(1, int(room / (BYTES_PER_TOKEN_AND_LAYER * tokens * layers)))


def take_step(model: Any, optimizer: torch.optim.Optimizer, problem: dict[str, Any]) -> dict[str, object]:  # noqa: ANN401
    group, length, shape = problem["rolloutsPerPrompt"], problem["completionTokens"], problem["architecture"]
    prompts = torch.tensor(problem["promptIds"], device=DEVICE).repeat_interleave(group, 0)
    precision = torch.autocast(DEVICE, DTYPE, enabled=torch.bfloat16 == DTYPE)
    with precision:
        drawn = model.generate(
            prompts,
            attention_mask=torch.ones_like(prompts),
            max_new_tokens=length,
            do_sample=True,
            top_k=0,
            return_dict_in_generate=True,
            output_logits=True,
        )
    ids, completions = drawn.sequences, drawn.sequences[:, -length:]
    sampled = [logits.log_softmax(-1).gather(1, completions[:, [i]]) for i, logits in enumerate(drawn.logits)]
    del drawn

    rewards = completions.float().mean(1).view(-1, group) / shape["vocabSize"]
    gradients = -(rewards - rewards.mean(1, keepdim=True)).flatten() / completions.numel()
    size = micro_batch(ids.shape[1], shape["layers"])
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
    trained = [parameter for parameter in model.parameters() if parameter.requires_grad]
    betas = (adam["beta1"], adam["beta2"])
    optimizer = torch.optim.AdamW(trained, adam["learningRate"], betas, adam["epsilon"], weight_decay=0, fused=True)
    print(json.dumps({"device": DEVICE}), flush=True)
    for _ in sys.stdin:
        print(json.dumps(take_step(model, optimizer, problem)), flush=True)


if __name__ == "__main__":
    main()
