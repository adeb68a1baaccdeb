"""Says what transformers and PyTorch make of rollouts of several turns. It reads a JSON question and prints the answer.

{"templates": [names]}                                  the text of chat templates that TRL ships
{"chats": [{"model", "messages", "tools"}]}             the ids of apply_chat_template
{"model", "rollouts", "temperature", "gradients": path} log-probabilities; saves the gradients of the masked DAPO loss
"""

import json
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import save_file
from transformers import AutoTokenizer

from reference.scoring import load_model, score, trainable


def template(name: str) -> str:
    spec = find_spec("trl")
    assert spec and spec.origin, "TRL is not installed"
    return (Path(spec.origin).parent / "chat_templates" / f"{name}.jinja").read_text(encoding="utf-8")


def chat_ids(chat: dict[str, Any]) -> object:
    tokenizer = AutoTokenizer.from_pretrained(chat["model"])
    return tokenizer.apply_chat_template(chat["messages"], tools=chat["tools"], return_dict=False)


def differentiate(question: dict[str, Any]) -> list[list[float]]:
    model, rollouts = load_model(question["model"]), question["rollouts"]
    scores = [score(model, each["prompt_ids"], each["completion_ids"], question["temperature"])[0] for each in rollouts]
    masks = [torch.tensor(each["loss_mask"]) for each in rollouts]
    gains = [each["advantage"] * (own * mask).sum() for each, own, mask in zip(rollouts, scores, masks, strict=True)]
    loss = -torch.stack(gains).sum() / torch.cat(masks).sum()
    loss.backward()  # type: ignore[no-untyped-call, unused-ignore]
    gradients = {name: weight.grad for name, weight in trainable(model).items() if weight.grad is not None}
    save_file(gradients, question["gradients"])
    return [own.tolist() for own in scores]


def answer(question: dict[str, Any]) -> object:
    if "templates" in question:
        return [template(name) for name in question["templates"]]
    return [chat_ids(chat) for chat in question["chats"]] if "chats" in question else differentiate(question)


if __name__ == "__main__":
    print(json.dumps(answer(json.load(sys.stdin))))
