"""Rollout Studio's rewards, and what it takes to train on them with TRL."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

# Every key of config.yaml.
type Config = Mapping[str, Any]
# A row of data/*.parquet. Its `record` is the row as you gave it, with every column.
type Row = Mapping[str, Any]


class Rollout(NamedTuple):
    text: str
    # The stop id included.
    ids: list[int]
    truncated: bool
    row: Row
    # The texts of its prompt's rollouts, this one among them.
    group: list[str]


class Candidate(NamedTuple):
    text: str
    # NaN if it states none.
    confidence: float
    correct: bool
    # Among the reply's answers, as they were written.
    position: int = 0


class Description(NamedTuple):
    """What a method makes of one reply."""

    valid: bool
    answers: list[Candidate]

    @property
    def is_right(self) -> bool:
        return any(each.correct for each in self.answers)


type Describe = Callable[[Rollout], Description]
# Of this process's share of a batch. NaN leaves the reward out of that rollout's sum.
type Reward = Callable[[Sequence[Rollout]], list[float]]
