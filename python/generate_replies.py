"""Samples one reply a case from an export, with transformers' plain `generate` and no grammar.

It reads the lines of `rollout data --json`, and writes those that `rollout score --completions -` reads.
"""

import argparse
import json
import sys
from itertools import batched
from pathlib import Path

from transformers import AutoModelForCausalLM, AutoTokenizer, set_seed

BATCH = 16


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, help="a merged export of a multi-answer run")
    folder = parser.parse_args().model
    trained = json.loads((folder / "rollout_studio.json").read_text(encoding="utf-8"))
    config, system = trained["config"], {"role": "system", "content": trained["system_prompt"]}
    tokenizer = AutoTokenizer.from_pretrained(folder, padding_side="left")
    model = AutoModelForCausalLM.from_pretrained(folder)
    sampling = {"do_sample": True, "temperature": float(config["temperature"]), "top_k": 0}

    set_seed(config["seed"])
    # By length, so that a batch has little padding.
    for rows in batched(sorted(map(json.loads, sys.stdin), key=lambda row: len(row["problem"])), BATCH):
        chats = [[system, {"role": "user", "content": f"\n\nPROBLEM: {row['problem']}\n\n"}] for row in rows]
        inputs = tokenizer.apply_chat_template(chats, add_generation_prompt=True, padding=True, return_tensors="pt")
        ids = model.generate(**inputs, max_new_tokens=config["max_completion_length"], **sampling)
        for row, reply in zip(rows, ids[:, inputs["input_ids"].shape[1] :], strict=True):
            completion = tokenizer.decode(reply, skip_special_tokens=True)
            print(json.dumps({"completion": completion, "answers": row["answers"]}), flush=True)


if __name__ == "__main__":
    main()
