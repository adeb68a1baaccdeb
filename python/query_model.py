"""Says what transformers and peft make of a model. It reads a JSON list of questions and prints a list of answers.

{"model": ..., "texts": [...], "chats": [...]}                            token ids
{"model": ..., "adapter": ..., "prompt_ids": ..., "completion_ids": ...}  log-probabilities; the adapter is optional
{..., "messages": ..., "images": [paths], "completion_ids": ...}          a vision model's, and its prompt's ids

An image is not split into tiles, unless "as_saved" is true and the model's files ask for it.
"""

import json
import sys
import warnings
from typing import Any

import torch

from reference.images import load_processor, process_chat
from reference.scoring import load_model, score
from reference.small_tokenizers import tokenise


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
    print(json.dumps([answer(question) for question in json.load(sys.stdin)]))


if __name__ == "__main__":
    main()
