"""From a batch of rollouts to the value of each name in reward_funcs."""

import math
from collections.abc import Mapping, Sequence
from functools import partial

from . import Config, Description, Reward, Rollout, javascript, judge, multi_answer, plain, rlpr
from .own_rewards import OWN_REWARDS
from .stock import stock_rules

TASKS = {"grpo": plain, "multi-answer": multi_answer, "rosa": multi_answer, "rlpr": rlpr}
# The studio logs the other built-in rewards as NAME_reward.
LOG_NAMES = {
    "pass_at_1": "pass_at_1",
    "pass_at_3": "pass_at_i",
    "confidence_one_or_zero": "confidence_one_or_zero",
    "length": "len_reward",
    "cosine": "cosine_scaled_reward",
}


def paid_names(config: Config) -> list[str]:
    return [] if config["method"] == "rosa" and config["rosa_rewards"] != "functions" else config["reward_funcs"]


def log_name(config: Config, name: str) -> str:
    if name in OWN_REWARDS or name in config["custom_rewards"]:
        return name
    return LOG_NAMES.get(name, f"{name.removeprefix('get_').removesuffix('_reward')}_reward")


def score(config: Config, rollouts: Sequence[Rollout], of_policy: Mapping[str, Reward]) -> list[dict[str, float]]:
    """Each rollout's unweighted rewards, in the order of reward_funcs. `of_policy` are those that run the model."""
    task = TASKS[config["method"]]

    def describe(rollout: Rollout) -> Description:
        description: Description = task.describe(config, rollout.text, rollout.row)
        return description

    of_task = [task.rewards_of(config, rollout.text, rollout.row) for rollout in rollouts]
    of_batch: dict[str, Reward] = {"judge": partial(judge.verdicts, config), **of_policy}
    stock = stock_rules(config, describe)

    def values_of(name: str) -> Sequence[float | None]:
        if name in OWN_REWARDS:
            return [OWN_REWARDS[name](each.text, each.row) for each in rollouts]
        if name in config["custom_rewards"]:
            return [javascript.reward(name, config["custom_rewards"][name], each, describe(each)) for each in rollouts]
        if name in of_batch:
            return of_batch[name](rollouts)
        if name in stock:
            return [stock[name](each) for each in rollouts]
        if name in of_task[0]:
            return [each[name] for each in of_task]
        raise SystemExit(f"reward_funcs: there is no reward {name}. Add it to studio/own_rewards.py.")

    table: list[dict[str, float]] = [{} for _ in rollouts]
    for name in paid_names(config):
        for rewards, value in zip(table, values_of(name), strict=True):
            rewards[name] = math.nan if value is None else float(value)
    return table


def weighted_sum(rewards: Mapping[str, float], weights: Sequence[float]) -> float:
    """It is NaN only if every reward is, as TRL's is."""
    terms = [value * weight for value, weight in zip(rewards.values(), weights, strict=True) if not math.isnan(value)]
    return sum(terms) if terms else math.nan
