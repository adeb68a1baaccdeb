"""ROSA: each rollout's list of rewards, and the advantages that a group's table of them gives."""

import math
import random
from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from . import Config, Row
from .matching import answer_of, compares_by_value
from .reading import read_completion


class Marked(NamedTuple):
    """One rollout. Its weights add up to 1, and are its row's."""

    values: list[float]
    weights: list[float]
    # Equal for rollouts that said the same.
    said: list[str]
    right: bool

    @property
    def mean(self) -> float:
        return math.sumprod(self.values, self.weights)


def mark(config: Config, text: str, row: Row, rewards: dict[str, float]) -> Marked:
    """`rewards` are those of reward_funcs."""
    candidates = read_completion(config, text, row).candidates
    right = any(each.correct for each in candidates)
    if config["rosa_rewards"] == "functions":
        values, weights = [0 if math.isnan(value) else value for value in rewards.values()], config["reward_weights"]
    elif config["rosa_rewards"] == "lengths":
        starts = config["rosa_length_bands"]
        values = [float(right and a <= len(text) < b) for a, b in zip(starts, [*starts[1:], math.inf], strict=True)]
        weights = [1] * len(values)
    else:
        # The row's answers by meaning, or what each simulated judge accepts.
        by_value = compares_by_value(config["strict_scoring"], row["source"])
        given = [answer_of(each.text, by_value) for each in candidates if each.text]
        targets = row["targets"][: len(config["rosa_weights"] or row["targets"])]
        accepted = [[answer_of(text, by_value) for text in each["answers"]] for each in targets]
        values = [float(any(answer.earned(golds) for answer in given)) for golds in accepted]
        weights = [each["weight"] for each in targets]
    weights = (config["rosa_weights"] or weights)[: len(values)]
    total = sum(weights) or 1
    said = sorted(answer_of(each.text, config["strict_scoring"]).key for each in candidates)
    return Marked(values, [weight / total for weight in weights], said, right)


def set_value(name: str, values: Sequence[float], inverse_temperature: float) -> float:
    best = max(values)
    # Rounding must not give a flat group an advantage, which Adam would blow up to a full step.
    if name == "max" or min(values) == best:
        return best
    if name == "mean":
        return fmean(values)
    return fmean(values, [math.exp(inverse_temperature * (value - best)) for value in values])


def leave_one_out(name: str, table: list[list[float]], weights: list[float], inverse_temperature: float) -> list[float]:
    """What each rollout adds to the set's value. `table` is [rollout][reward]."""

    def value(rollouts: list[list[float]]) -> float:
        columns = zip(*rollouts, strict=True)
        return math.sumprod(weights, [set_value(name, column, inverse_temperature) for column in columns])

    whole = value(table)
    return [whole - value(table[:place] + table[place + 1 :]) for place in range(len(table))]


def reshaped(config: Config, rollout: Marked, group: list[Marked]) -> float:
    """The one reward that plain policy gradient, or a baseline, trains on."""
    reward = rollout.mean
    apart = sum(other.said != rollout.said for other in group) / (len(group) - 1)
    pairs = list(zip(rollout.values, rollout.weights, strict=True))
    rewards: dict[str, float] = {
        "mean": reward,
        "multiplicative_diversity": reward * apart,
        "additive_diversity": reward + config["rosa_diversity_weight"] * apart,
        "ensemble_min": min((value for value, weight in pairs if weight > 0), default=0),
        "mean_minus_std": reward - math.sqrt(sum(weight * (value - reward) ** 2 for value, weight in pairs)),
    }
    return rewards[config["rosa_objective"]]


def advantages_of(config: Config, group: list[Marked], draws: random.Random) -> list[float]:
    weights, count = group[0].weights, config["rosa_sampled_rewards"]
    if count and sum(weights) > 0:
        picks = draws.choices(range(len(weights)), weights, k=count)
        weights = [1 / count] * count
        group = [each._replace(values=[each.values[k] for k in picks], weights=weights) for each in group]
    name = config["rosa_objective"]
    if name in ("max", "softmax"):
        return leave_one_out(name, [each.values for each in group], weights, config["rosa_inverse_temperature"])
    return leave_one_out("mean", [[reshaped(config, each, group)] for each in group], [1], 1)
