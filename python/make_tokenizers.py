"""Writes a small tokenizer with each family's published pipeline, and says what transformers makes of some texts.

It reads {"folder": ..., "texts": [...], "chats": [...], "published": [Hub ids]}, and prints the answers by model.
The chat templates are the published ones, as TRL ships them. The vocabularies are trained on this project's licence.
"""

import json
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from jinja2 import TemplateError
from tokenizers import AddedToken, Regex, Tokenizer, decoders, models, normalizers, pre_tokenizers, processors, trainers
from transformers import AutoTokenizer
from transformers.tokenization_utils_base import generate_merges

CORPUS = (Path(__file__).parent.parent / "LICENSE").read_text().splitlines(keepends=True)
SIZE = 900

CONTRACTION = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)"
LEAD, UPPER, LOWER = r"[^\r\n\p{L}\p{N}]?", r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]", r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"
SPACES = r"\s*[\r\n]+|\s+(?!\S)|\s+"
CL100K = rf"{CONTRACTION}|{LEAD}\p{{L}}+|\p{{N}}{{1,3}}| ?[^\s\p{{L}}\p{{N}}]+[\r\n]*|{SPACES}"
MARKS = rf" ?[^\s\p{{L}}\p{{N}}]+[\r\n/]*|{SPACES}"
O200K = rf"{LEAD}{UPPER}*{LOWER}+{CONTRACTION}?|{LEAD}{UPPER}+{LOWER}*{CONTRACTION}?|\p{{N}}{{1,3}}|{MARKS}"
TEKKEN = rf"{LEAD}{UPPER}*{LOWER}+|{LEAD}{UPPER}+{LOWER}*|\p{{N}}|{MARKS}"


def byte_level(texts: list[str], cut: pre_tokenizers.PreTokenizer, *, ignore_merges: bool = False) -> Tokenizer:
    tokenizer = Tokenizer(models.BPE(ignore_merges=ignore_merges))
    cuts_words = isinstance(cut, pre_tokenizers.Digits)
    last = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=cuts_words)
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence([cut, last])
    tokenizer.decoder = decoders.ByteLevel()
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(vocab_size=SIZE, initial_alphabet=alphabet, show_progress=False)
    tokenizer.train_from_iterator(CORPUS + 9 * texts, trainer)
    return tokenizer


def sentence_piece(first: list[str], runs: Sequence[str] = (), *, strips: bool = True) -> Tokenizer:
    """As transformers converts a SentencePiece model: any two pieces that make a third are a merge."""
    learner = Tokenizer(models.BPE())
    learner.pre_tokenizer = pre_tokenizers.Metaspace()
    learner.train_from_iterator(map(str.strip, CORPUS), trainers.BpeTrainer(vocab_size=SIZE - 256, show_progress=False))
    learned = learner.get_vocab()
    pieces = list(dict.fromkeys([*runs, *sorted(learned, key=learned.__getitem__)]))
    vocab = {token: place for place, token in enumerate([*first, *(f"<0x{b:02X}>" for b in range(256)), *pieces])}
    merges = generate_merges(vocab, {piece: -float(place) for place, piece in enumerate(pieces)})
    tokenizer = Tokenizer(models.BPE(vocab, merges, unk_token="<unk>", fuse_unk=True, byte_fallback=True))
    steps = [decoders.Replace("▁", " "), decoders.ByteFallback(), decoders.Fuse()]
    tokenizer.decoder = decoders.Sequence([*steps, decoders.Strip(" ", left=1)] if strips else steps)
    tokenizer.add_special_tokens([AddedToken(token, normalized=False) for token in first])
    return tokenizer


def gemma() -> Tokenizer:
    runs = [mark * count for mark in "\n▁\t" for count in range(1, 16) if mark * count != "▁"]
    first = ["<pad>", "<eos>", "<bos>", "<unk>", "<mask>", "<start_of_turn>", "<end_of_turn>"]
    tokenizer = sentence_piece(first, runs, strips=False)
    tokenizer.normalizer = normalizers.Replace(" ", "▁")
    tokenizer.pre_tokenizer = pre_tokenizers.Split(" ", "merged_with_previous")
    tokenizer.add_tokens([AddedToken(text, normalized=False) for text in [*runs, "<table>"]])
    return tokenizer


def phi3() -> Tokenizer:
    tokenizer = sentence_piece(["<unk>", "<s>", "</s>"])
    tokenizer.add_special_tokens([AddedToken("</s>", rstrip=True, normalized=False)])
    tokenizer.normalizer = normalizers.Sequence([normalizers.Prepend("▁"), normalizers.Replace(" ", "▁")])
    return tokenizer


def mistral() -> Tokenizer:
    tokenizer = sentence_piece(["<unk>", "<s>", "</s>"])
    tokenizer.pre_tokenizer = pre_tokenizers.Metaspace(prepend_scheme="first", split=False)
    return tokenizer


@dataclass
class Family:
    model_type: str
    tokenizer: Tokenizer
    templates: list[str]
    bos: str
    eos: str
    adds_bos: bool = True
    added: list[str | AddedToken] = field(default_factory=list)
    tokenizer_class: str = "PreTrainedTokenizerFast"
    # Added tokens that the model has no embedding for.
    surplus: list[str] = field(default_factory=list)


def families(texts: list[str]) -> dict[str, Family]:
    def cut(pattern: str, *, inverted: bool = False) -> pre_tokenizers.PreTokenizer:
        return pre_tokenizers.Split(Regex(pattern), "removed" if inverted else "isolated", invert=inverted)

    end, chat = "<|endoftext|>", ["<|im_start|>", "<|im_end|>"]
    roles = [
        AddedToken(f"<|{role}|>", rstrip=True, normalized=False) for role in ("system", "user", "assistant", "end")
    ]
    lfm2, o200k = byte_level(texts, cut(CL100K)), byte_level(texts, cut(O200K, inverted=True))
    tekken = byte_level(texts, cut(TEKKEN), ignore_merges=True)
    starcoder = byte_level(texts, pre_tokenizers.Digits(individual_digits=True))
    return {
        "gemma3": Family(
            "gemma3_text",
            gemma(),
            ["gemma3"],
            "<bos>",
            "<eos>",
            tokenizer_class="GemmaTokenizer",
            surplus=["<image_soft_token>"],
        ),
        "lfm2": Family("lfm2", lfm2, ["lfm2", "lfm2_v2", "lfm2_2_5_v4"], "<|startoftext|>", chat[1], added=[*chat]),
        "phi3": Family("phi3", phi3(), ["phi3", "phi3_5"], "<s>", end, False, [*roles], "LlamaTokenizer"),
        "phi4": Family("phi3", o200k, ["phi4_mini"], end, end, False, [*roles], "GPT2Tokenizer"),
        "mistral": Family(
            "mistral", mistral(), ["mistral_v2", "mistral_v3"], "<s>", "</s>", tokenizer_class="LlamaTokenizer"
        ),
        "tekken": Family("mistral", tekken, ["mistral_v2"], "<s>", "</s>", added=["[INST]", "[/INST]"]),
        "starcoder": Family("granite", starcoder, ["smollm2"], end, chat[1], False, [*chat]),
    }


def write(folder: Path, family: Family, template: str) -> None:
    tokenizer = Tokenizer.from_str(family.tokenizer.to_str())
    tokenizer.add_special_tokens([family.bos, family.eos, *family.added])
    config = {"model_type": family.model_type, "vocab_size": tokenizer.get_vocab_size()}
    tokenizer.add_special_tokens(family.surplus)
    if family.adds_bos:
        bos = (family.bos, tokenizer.token_to_id(family.bos))
        tokenizer.post_processor = processors.TemplateProcessing(single=f"{family.bos} $A", special_tokens=[bos])
    folder.mkdir(parents=True)
    tokenizer.save(str(folder / "tokenizer.json"))
    keys = {"tokenizer_class": family.tokenizer_class, "bos_token": family.bos, "eos_token": family.eos}
    (folder / "tokenizer_config.json").write_text(json.dumps(keys))
    (folder / "config.json").write_text(json.dumps(config))
    trl = find_spec("trl")
    if trl is None or trl.origin is None:
        raise SystemExit("TRL is not installed.")
    (folder / "chat_template.jinja").write_bytes(
        (Path(trl.origin).parent / f"chat_templates/{template}.jinja").read_bytes()
    )


def answers(model: str, texts: list[str], chats: list[list[dict[str, str]]]) -> dict[str, Any]:
    tokenizer = AutoTokenizer.from_pretrained(model)

    def chat_ids(messages: list[dict[str, str]]) -> object:
        goes_on = messages[-1]["role"] == "assistant"
        try:
            return tokenizer.apply_chat_template(
                messages, add_generation_prompt=not goes_on, continue_final_message=goes_on, return_dict=False
            )
        except TemplateError:
            return None

    ids = [tokenizer.encode(text) for text in texts]
    decoded = [tokenizer.decode(each, skip_special_tokens=True, clean_up_tokenization_spaces=False) for each in ids]
    return {"ids": ids, "decoded": decoded, "chats": list(map(chat_ids, chats))}


def main() -> None:
    question = json.load(sys.stdin)
    names = {name: name for name in question["published"]}
    for name, family in families(question["texts"]).items():
        for template in family.templates:
            folder = Path(question["folder"], name, template)
            write(folder, family, template)
            names[f"{name}/{template}"] = str(folder)
    print(json.dumps({name: answers(model, question["texts"], question["chats"]) for name, model in names.items()}))


if __name__ == "__main__":
    main()
