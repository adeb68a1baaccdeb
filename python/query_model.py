"""Says what transformers and peft make of a model. It reads a JSON list of questions and prints a list of answers.

{"model": ..., "texts": [...], "chats": [...]}                            token ids
{"model": ..., "adapter": ..., "prompt_ids": ..., "completion_ids": ...}  log-probabilities; the adapter is optional
{..., "messages": ..., "images": [paths], "completion_ids": ...}          a vision model's, and its prompt's ids
{..., "adapter": ..., "lora": {...}, "gradients": path}                   first makes the adapter, and saves gradients

An image is not split into tiles, unless "as_saved" is true and the model's files ask for it.
"""

import json
import sys
import warnings
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import save_file

from reference.images import load_processor, process_chat
from reference.scoring import load_model, score, trainable
from reference.small_models import write_adapter
from reference.small_tokenizers import tokenise


def new_adapter(question: dict[str, Any]) -> list[float]:
    torch.manual_seed(0)
    write_adapter(question["model"], question["lora"], Path(question["model"]), Path(question["adapter"]))
    model = load_model(question["model"], question["adapter"])
    logprobs, _ = score(model, question["prompt_ids"], question["completion_ids"])
    logprobs.sum().backward()  # type: ignore[no-untyped-call, unused-ignore]
    gradients = {name: weight.grad for name, weight in trainable(model).items() if weight.grad is not None}
    save_file(gradients, question["gradients"])
    return logprobs.tolist()


@torch.no_grad()
def answer(question: dict[str, Any]) -> object:
    if "texts" in question:
        return tokenise(question["model"], question["texts"], question["chats"])
    model = load_model(question["model"], question.get("adapter"))
    if "images" in question:
        processor = load_processor(question["model"], question.get("as_saved", False))
        prompt_ids, pixels = process_chat(processor, question["messages"], question["images"])
        logprobs, _ = score(model, prompt_ids, question["completion_ids"], pixel_values=pixels)
        return {"prompt_ids": prompt_ids, "logprobs": logprobs.tolist()}
    return score(model, question["prompt_ids"], question["completion_ids"])[0].tolist()


def main() -> None:
    # PEFT only warns about an adapter's missing tensors and unknown config keys.
    warnings.filterwarnings("error", category=UserWarning, module="peft")
    print(json.dumps([(new_adapter if "lora" in each else answer)(each) for each in json.load(sys.stdin)]))


if __name__ == "__main__":
    main()
