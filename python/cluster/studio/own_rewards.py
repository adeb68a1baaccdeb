"""Rewards of your own. Add a function here, and then list its name in reward_funcs, with a weight."""

from collections.abc import Callable

from . import Config, Row

# Each is given a completion's text and its row of the data.
OWN_REWARDS: dict[str, Callable[[str, Row], float]] = {}


def listed(config: Config, built_in: dict[str, float], text: str, row: Row) -> dict[str, float]:
    """The rewards that reward_funcs names, in its order."""
    names = config["reward_funcs"]
    for name in names:
        if name not in built_in and name not in OWN_REWARDS:
            raise SystemExit(f"reward_funcs: there is no reward {name}. Add it to studio/own_rewards.py.")
    return {name: float(built_in[name] if name in built_in else OWN_REWARDS[name](text, row)) for name in names}
