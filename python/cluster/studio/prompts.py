"""From a row's messages to its prompt's ids, and where a completion ends, as in the studio."""

from collections.abc import Mapping, Sequence

from transformers import PreTrainedTokenizerFast
from trl.chat_template_utils import get_chat_template_end_of_turn_token_id

from . import Config, Row
from .tags import opening_of

type Messages = Sequence[Mapping[str, str]]

# Text is the prompt itself. The studio knows this template by its exact text.
RAW_TEMPLATE = (
    "{%- for message in messages %}{{ '\\n\\n' if not loop.first and message.role != 'assistant' else '' }}"
    "{{ message.content }}{%- endfor %}"
)


def template_of(config: Config, own: str | None) -> str:
    """For another model. The exported weights' template already holds what the config says."""
    given: str | None = config["chat_template"] or own
    if config["apply_chat_template"] is False or not given:
        return RAW_TEMPLATE
    arguments = (config["chat_template_kwargs"] or {}).items()
    defaults = [
        f"{{%- if {name} is not defined %}}{{%- set {name} = {value!r} %}}{{%- endif %}}\n" for name, value in arguments
    ]
    return "".join([*defaults, given])


def prompt_text(tokenizer: PreTrainedTokenizerFast, messages: Messages) -> str:
    """A last turn of the assistant's is left open, where GRPOTrainer would close it and begin another."""
    is_open = messages[-1]["role"] == "assistant"
    text: str = tokenizer.apply_chat_template(
        messages, tokenize=False, add_generation_prompt=not is_open, continue_final_message=is_open
    )
    return text


def prompt_ids(tokenizer: PreTrainedTokenizerFast, messages: Messages) -> list[int]:
    # A template writes BOS itself if the model wants one. Raw text gets it from the tokenizer.
    is_raw = tokenizer.chat_template == RAW_TEMPLATE
    return list(tokenizer.encode(prompt_text(tokenizer, messages), add_special_tokens=is_raw))


def opening(tokenizer: PreTrainedTokenizerFast, prompt: Messages) -> str:
    """The tag that the template opens a reply with, unless this prompt has begun the reply in another way."""
    tag = opening_of(prompt_text(tokenizer, [{"role": "user", "content": "probe"}]))
    return tag if tag and prompt_text(tokenizer, prompt).endswith(tag) else ""


def decoded(tokenizer: PreTrainedTokenizerFast, ids: Sequence[int]) -> str:
    return str(tokenizer.decode(ids, skip_special_tokens=True, clean_up_tokenization_spaces=False))


def ends_at_stop(tokenizer: PreTrainedTokenizerFast, stops: Sequence[str], ids: Sequence[int]) -> bool:
    # A token has at least one byte. One more, since a decoder may strip the first token's space.
    tail = decoded(tokenizer, ids[-1 - max(len(stop.encode()) for stop in stops) :])
    return any(stop in tail for stop in stops)


def warm_up_example(tokenizer: PreTrainedTokenizerFast, row: Row) -> dict[str, list[int]]:
    prompt, end = prompt_ids(tokenizer, row["prompt"]), get_chat_template_end_of_turn_token_id(tokenizer)
    text = row["warm_up"]
    if opening(tokenizer, row["prompt"]):
        text = text.removeprefix("<think>").removeprefix("\n")
    reply = [*tokenizer.encode(text, add_special_tokens=False), tokenizer.eos_token_id if end is None else end]
    return {"input_ids": prompt + reply, "labels": [-100] * len(prompt) + reply}
