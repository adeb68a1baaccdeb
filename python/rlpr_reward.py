"""RLPR's probability reward, from its definition. It reads a JSON list of cases and prints a list of results.

A case is {"question", "system", "reply", "reference"}. The tokens are chosen by the tokenizer's own character offsets.
A result's `cluster` is the same two means, as the folder for TRL works them out.
"""

import argparse
import json
import re
import sys
from pathlib import Path

import torch
from tokenizers import Tokenizer
from torch import nn
from transformers import AutoTokenizer, PreTrainedTokenizerFast
from transformers.utils.hub import cached_file

from reference.scoring import load_model, score

sys.path.insert(0, str(Path(__file__).parent / "cluster"))

from studio.probes import Prober


@torch.no_grad()
def reference_score(
    model: nn.Module, tokenizer: Tokenizer, parts: tuple[str, str, str], temperature: float
) -> dict[str, object]:
    """`parts` is the text before the reference, the reference, and the text after it."""
    start, end = len(parts[0]), len(parts[0] + parts[1])
    text = "".join(parts)
    encoded = tokenizer.encode(text, add_special_tokens=False)
    chosen = [place for place, (first, last) in enumerate(encoded.offsets) if first < end and last > start]
    ids = encoded.ids[chosen[0] : chosen[-1] + 1]
    logprobs = score(model, encoded.ids[: chosen[0]], ids, temperature)[0]
    return {
        "ids": ids,
        "before": text[encoded.offsets[chosen[0]][0] : start],
        "mean": logprobs.exp().mean().item(),
        "geometric_mean": logprobs.mean().exp().item(),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("--temperature", type=float, default=1.0)
    arguments = parser.parse_args()
    model = load_model(arguments.model)
    chat = AutoTokenizer.from_pretrained(arguments.model)
    # Straight from the file, because transformers 5 drops some of its rules.
    tokenizer = Tokenizer.from_file(cached_file(arguments.model, "tokenizer.json"))
    config = {"rlpr_format_mode": "R1", "rlpr_aggregation": "mean", "temperature": arguments.temperature}
    flags = {"rlpr_debias": True, "rlpr_score_next_token": False}
    prober = Prober(config | flags, model, PreTrainedTokenizerFast.from_pretrained(arguments.model))

    results = []
    for case in json.load(sys.stdin):
        messages = [{"role": "system", "content": case["system"]}, {"role": "user", "content": case["question"]}]
        prompt = str(chat.apply_chat_template(messages, tokenize=False, add_generation_prompt=True))
        reasoning, rest = case["reply"].split("<answer>")
        space = re.sub(r"(?s)[^ \t\r\n].*", "", rest) or " "
        spliced = (f"{prompt}{reasoning}<answer>{space}", case["reference"], f" </answer>{chat.eos_token}")
        bare = (f"{prompt} ", case["reference"], f" {chat.eos_token}")
        raw, baseline = (reference_score(model, tokenizer, parts, arguments.temperature) for parts in (spliced, bare))
        reference = case["reference"]
        cluster = [prober.after_reasoning(prompt, case["reply"], reference), prober.baseline(prompt, reference)]
        results.append({"raw": raw, "baseline": baseline, "cluster": cluster})
    print(json.dumps(results))


if __name__ == "__main__":
    main()
