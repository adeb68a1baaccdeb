"""The stock rewards. TRL's are its own functions; open-r1's, `regex` and `json_schema` are as the studio pays them."""

import json
import math
import re
from collections.abc import Callable, Iterator

from jsonschema import Draft202012Validator, ValidationError, validators
from referencing import Registry
from trl import rewards

from . import Config, Describe, Rollout
from .javascript import is_found
from .matching import answer_of
from .plain import after_thinking, prefill_of
from .spelling import unwrap

type Rule = Callable[[Rollout], float]
type TrlReward = Callable[..., list[float | None]]

TAGS = ("<think>\n", "\n</think>\n", "\n<answer>\n", "\n</answer>")
STEP = re.compile(r"Step \d+:|^\d+\.|\n[-*]|(?:First|Second|Next|Finally),", re.ASCII)


def called(function: TrlReward, rollout: Rollout, solution: str = "") -> float | None:
    completion = [{"role": "assistant", "content": rollout.text}]
    return function(completions=[completion], completion_ids=[rollout.ids], solution=[solution])[0]


def of_reply(function: TrlReward) -> Rule:
    return lambda rollout: called(function, rollout) or 0


def of_solution(function: TrlReward) -> Rule:
    """TRL's functions take one solution, and read only typeset maths in it. A row may have several, or none."""

    def rule(rollout: Rollout) -> float:
        solutions = [f"${unwrap(text)}$" for text in rollout.row["answers"] if answer_of(text).maths]
        values = [called(function, rollout, solution) for solution in solutions or [""]]
        return max((value for value in values if value is not None), default=math.nan)

    return rule


def repetition(config: Config, text: str) -> float:
    words, size = text.lower().split(), config["repetition_n_grams"]
    grams = [tuple(words[first : first + size]) for first in range(len(words) - size + 1)]
    return float(config["repetition_max_penalty"] * (1 - len(set(grams)) / len(grams))) if grams else 0


def brevity(rollout: Rollout, describe: Describe) -> float:
    shortest, longest = min(map(len, rollout.group)), max(map(len, rollout.group))
    value = 0.5 - (len(rollout.text) - shortest) / (longest - shortest) if longest > shortest else 0
    return value if not rollout.row["answers"] or describe(rollout).is_right else min(0, value)


def matches_regex(source: str, text: str) -> bool:
    r"""`.` crosses lines, and Python's (?i), (?P<name> and \Z are read too."""
    opening = re.match(r"(?:\(\?([ims]+)\))?", source)
    assert opening
    spellings = {"(?P<": "(?<", r"\A": "(?<![^])", r"\Z": "(?![^])"}
    body = re.sub(r"\(\?P<|\\.", lambda token: spellings.get(token[0], token[0]), source[opening.end() :])
    return is_found(body, "".join({"s", *(opening[1] or "")}), text)


def schema_pattern(_validator: object, pattern: str, value: object, _schema: object) -> Iterator[ValidationError]:
    if isinstance(value, str) and not is_found(pattern, "u", value):
        yield ValidationError(f"It does not match {pattern}.")


# JSON Schema's patterns are JavaScript's, and the library would take them for Python's.
Validator = validators.extend(Draft202012Validator, {"pattern": schema_pattern})


def fits_schema(schema: object, rollout: Rollout) -> bool:
    begun = re.search(r"(?:```|[{\[]).*", prefill_of(rollout.row), re.DOTALL)
    reply = after_thinking(begun[0] + rollout.text if begun else rollout.text)
    fenced = re.fullmatch(r"```(?:json)?\n(.*)```", reply, re.DOTALL)
    try:
        # NaN and Infinity are no JSON, and `int` refuses them.
        value = json.loads(fenced[1] if fenced else reply, parse_constant=int)
    except (ValueError, RecursionError):
        return False
    # With a registry of its own, it fetches no $ref.
    return bool(Validator(schema, registry=Registry(), format_checker=Validator.FORMAT_CHECKER).is_valid(value))


def stock_rules(config: Config, describe: Describe) -> dict[str, Rule]:
    def setting[Value](key: str, usual: Value) -> Value:
        """A null takes the default of the library whose reward it is."""
        return usual if config[key] is None else config[key]

    def overlong(limit: int, cache: int) -> Rule:
        sizes = setting("max_completion_len", limit), setting("soft_punish_cache", cache)
        return of_reply(rewards.get_soft_overlong_punishment(*sizes))

    def cosine(rollout: Rollout) -> float:
        short, long = (
            (config["cosine_max_value_correct"], config["cosine_min_value_correct"])
            if describe(rollout).is_right
            else (setting("cosine_min_value_wrong", 0), config["cosine_max_value_wrong"])
        )
        progress = min(1, len(rollout.text) / setting("cosine_max_len", 1000))
        return float(long + (short - long) * (1 + math.cos(progress * math.pi)) / 2)

    return {
        "accuracy_reward": of_solution(rewards.accuracy_reward),
        "reasoning_accuracy_reward": of_solution(rewards.reasoning_accuracy_reward),
        "think_format_reward": of_reply(rewards.think_format_reward),
        "get_cosine_scaled_reward": of_solution(
            rewards.get_cosine_scaled_reward(
                setting("cosine_max_len", config["max_completion_length"]),
                setting("cosine_min_value_wrong", -1),
                config["cosine_max_value_wrong"],
                config["cosine_min_value_correct"],
                config["cosine_max_value_correct"],
            )
        ),
        "get_repetition_penalty_reward": of_reply(
            rewards.get_repetition_penalty_reward(config["repetition_n_grams"], config["repetition_max_penalty"])
        ),
        "get_soft_overlong_punishment": overlong(1280, 256),
        "tag_count": lambda rollout: sum(rollout.text.count(tag) == 1 for tag in TAGS) / len(TAGS),
        "reasoning_steps": lambda rollout: min(1, len(STEP.findall(rollout.text)) / 3),
        "length": lambda rollout: brevity(rollout, describe),
        "cosine": cosine,
        "repetition_penalty": lambda rollout: repetition(config, rollout.text),
        "soft_overlong_punishment": overlong(16384, 4096),
        "regex": lambda rollout: matches_regex(config["reward_regex"], rollout.text),
        "json_schema": lambda rollout: fits_schema(config["reward_json_schema"] or {}, rollout),
    }
