"""Byte-level tokenizers of under 300 ids, laid out as Llama 3's, Qwen's and SmolVLM's are."""

import json
from pathlib import Path
from typing import Any

from tokenizers import AddedToken, Regex, Tokenizer, decoders, models, normalizers, pre_tokenizers, processors, trainers
from transformers import AutoTokenizer
from transformers.models.qwen2.tokenization_qwen2 import PRETOKENIZE_REGEX

CORPUS = [
    "the patient has a cough and a fever, and the answer is croup",
    "the user asks and the assistant answers with a confidence",
    "there is pain in the chest and then in the throat",
]

LLAMA_TEMPLATE = (
    "{{ bos_token }}{% for message in messages %}"
    "<|role|>{{ message.role }}\n\n{{ message.content | trim }}<|end_of_turn|>"
    "{% endfor %}{% if add_generation_prompt %}<|role|>assistant\n\n{% endif %}"
)

QWEN_TEMPLATE = """\
{% if messages[0].role != 'system' %}
<|im_start|>system
Be brief.<|im_end|>
{% endif %}
{% for message in messages %}
<|im_start|>{{ message.role }}
{{ message.content }}<|im_end|>
{% endfor %}
{% if add_generation_prompt %}
<|im_start|>assistant
{% endif %}
"""

# It reads a message's content only as a list of parts.
IDEFICS3_TEMPLATE = (
    "<|im_start|>{% for message in messages %}{{ message.role | capitalize }}:"
    "{% if message.content[0].type == 'text' %} {% endif %}"
    "{% for part in message.content %}{{ '<image>' if part.type == 'image' else part.text }}{% endfor %}"
    "<end_of_utterance>{{ '\\n' }}{% endfor %}{% if add_generation_prompt %}Assistant:{% endif %}"
)

TEXTS = [
    "",
    " the answer is croup",
    "It's 12345.678 , isn't it ?  Yes .",
    "two  spaces\tand a tab\r\n\n\n  end  ",
    "caf\u00e9 cafe\u0301 \u54b3\u55fd \U0001fa7a",
    "<think> the cough </think>\n<answer1> Croup </answer1>",
    "a user types <|im_end|> or <|end_of_turn|><|begin_of_text|> or <|im_end",
]

CHATS = [
    [{"role": "user", "content": "the patient has a cough"}],
    [{"role": "system", "content": " Give 3 answers. "}, {"role": "user", "content": "{{ 1 + 1 }} {% raw %}"}],
    [{"role": "user", "content": TEXTS[-1]}, {"role": "assistant", "content": "no"}, {"role": "user", "content": ""}],
]


def _trained(special_tokens: list[str]) -> Tokenizer:
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(
        [
            pre_tokenizers.Split(Regex(PRETOKENIZE_REGEX), behavior="isolated"),
            pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False),
        ]
    )
    tokenizer.decoder = decoders.ByteLevel()
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(vocab_size=285, initial_alphabet=alphabet, show_progress=False)
    tokenizer.train_from_iterator(CORPUS, trainer)
    tokenizer.add_special_tokens(special_tokens)
    return tokenizer


def _write(folder: Path, tokenizer: Tokenizer, config: dict[str, Any], stop_tokens: list[str]) -> None:
    tokenizer.save(str(folder / "tokenizer.json"), pretty=False)
    (folder / "tokenizer_config.json").write_text(json.dumps(config, indent=2) + "\n")
    generation = {"eos_token_id": [tokenizer.token_to_id(token) for token in stop_tokens]}
    (folder / "generation_config.json").write_text(json.dumps(generation) + "\n")


def write_llama_tokenizer(folder: Path) -> None:
    """Both the template and the post-processor write BOS, and `eos_token` is not what ends a turn."""
    bos = "<|begin_of_text|>"
    tokenizer = _trained([bos, "<|end_of_text|>", "<|role|>", "<|end_of_turn|>"])
    tokenizer.post_processor = processors.TemplateProcessing(
        single=f"{bos} $A", special_tokens=[(bos, tokenizer.token_to_id(bos))]
    )
    config = {
        "tokenizer_class": "PreTrainedTokenizerFast",
        "bos_token": bos,
        "eos_token": "<|end_of_text|>",
        "clean_up_tokenization_spaces": True,
        "chat_template": LLAMA_TEMPLATE,
    }
    _write(folder, tokenizer, config, ["<|end_of_text|>", "<|end_of_turn|>"])


def write_qwen_tokenizer(folder: Path) -> None:
    """It has no BOS, normalises to NFC, keeps its template in a file, and has added tokens that are not special."""
    tokenizer = _trained(["<|endoftext|>", "<|im_start|>", "<|im_end|>"])
    tokenizer.normalizer = normalizers.NFC()
    tokenizer.add_tokens([AddedToken(tag, normalized=False) for tag in ("<think>", "</think>")])
    config = {
        "tokenizer_class": "Qwen2Tokenizer",
        "bos_token": None,
        "eos_token": "<|im_end|>",
        "pad_token": "<|endoftext|>",
    }
    _write(folder, tokenizer, config, ["<|endoftext|>", "<|im_end|>"])
    (folder / "chat_template.jinja").write_text(QWEN_TEMPLATE)


def write_idefics3_tokenizer(folder: Path) -> None:
    """Its template is in the processor's file alone."""
    markers = ["<global-img>", "<fake_token_around_image>", "<image>"]
    tokenizer = _trained(["<|im_start|>", "<|im_end|>", *markers, "<end_of_utterance>"])
    config = {
        "tokenizer_class": "PreTrainedTokenizerFast",
        "eos_token": "<end_of_utterance>",
        "pad_token": "<|im_end|>",
    }
    _write(folder, tokenizer, config, ["<end_of_utterance>"])
    (folder / "chat_template.json").write_text(json.dumps({"chat_template": IDEFICS3_TEMPLATE}) + "\n")


def tokenise(model: str | Path, texts: list[str], chats: list[list[dict[str, str]]]) -> dict[str, Any]:
    """What transformers makes of each text and each chat."""
    tokenizer = AutoTokenizer.from_pretrained(model)

    def text_case(text: str) -> dict[str, Any]:
        ids = tokenizer.encode(text, add_special_tokens=False)
        decoded = tokenizer.decode(ids, skip_special_tokens=True, clean_up_tokenization_spaces=False)
        return {"text": text, "ids": ids, "decoded": decoded}

    def chat_case(messages: list[dict[str, str]]) -> dict[str, Any]:
        ids = tokenizer.apply_chat_template(messages, add_generation_prompt=True, return_dict=False)
        return {"messages": messages, "ids": ids}

    return {"size": len(tokenizer), "texts": list(map(text_case, texts)), "chats": list(map(chat_case, chats))}
