"""Rollout Studio's rewards, and what it takes to train on them with TRL."""

from collections.abc import Mapping
from typing import Any

# Every key of config.yaml.
type Config = Mapping[str, Any]
# A row of data/*.parquet.
type Row = Mapping[str, Any]
