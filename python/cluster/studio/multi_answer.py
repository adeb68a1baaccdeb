"""The rewards of multi-answer RLVR and RLCR."""

import math
from statistics import fmean

from . import Config, Description, Row
from .reading import PATTERNS, Reading, read_completion


def clamp(value: float) -> float:
    return min(1.0, max(0.0, value))


def accuracy(config: Config, reading: Reading) -> float:
    family, has_confidence, _ = PATTERNS[config["format_pattern"]]
    enforced = config["enforce_uniqueness"]
    if (family == "multi" and has_confidence if enforced is None else enforced) and not reading.unique:
        return 0
    hits = len({each.text for each in reading.candidates if each.correct})
    return hits / int(config["num_candidates"] or 1) if config["more_than_one_correctness_point"] else min(hits, 1)


def describe(config: Config, text: str, row: Row) -> Description:
    reading = read_completion(config, text, row)
    # The legacy patterns' confidence is read by the Brier score alone.
    stated = {each.position: each.confidence for each in reading.forecasts}
    answers = [
        each._replace(confidence=stated.get(each.position, math.nan)) if math.isnan(each.confidence) else each
        for each in reading.candidates
    ]
    return Description(reading.valid, sorted(answers, key=lambda each: each.position))


def rewards_of(config: Config, text: str, row: Row) -> dict[str, float]:
    """Unweighted."""
    reading = read_completion(config, text, row)
    family = PATTERNS[config["format_pattern"]].family
    ranking = [each.correct for each in reading.candidates if family != "legacy"]
    errors = [(each.confidence - each.correct) ** 2 for each in reading.forecasts]
    has_last = not math.isnan(reading.last_confidence)
    last = clamp(reading.last_confidence) if has_last else 0
    is_varied = family != "multi" or (reading.complete and reading.unique)
    return {
        "format": reading.valid,
        "accuracy": accuracy(config, reading),
        "brier": 1 - fmean(errors) if reading.meets_constraint and errors else 0,
        "uniqueness": config["num_candidates"] is not None and is_varied,
        "response_constraint": reading.meets_constraint,
        "combined_format_and_constraint": reading.valid and reading.meets_constraint,
        "pass_at_1": any(ranking[:1]),
        "pass_at_3": any(ranking[:3]),
        "mean_confidence": last,
        "confidence_one_or_zero": has_last and min(last, 1 - last) < 0.01,
    }


def weights_at(config: Config, step: int, total_steps: int) -> list[float]:
    """reward_weights, with the adaptive weight in the Brier reward's place."""
    weights = list(config["reward_weights"])
    if config["enable_adaptive_brier"] and "brier" in config["reward_funcs"]:
        first = config["adaptive_brier_ramp_start_step"]
        start, end = config["adaptive_brier_weight_start"], config["adaptive_brier_weight_end"]
        progress = clamp((step - first) / max(1, total_steps - first))
        weights[config["reward_funcs"].index("brier")] = start + (end - start) * progress
    return weights
