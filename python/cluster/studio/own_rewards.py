"""Python rewards of your own. Add a function here, and then list its name in reward_funcs, with a weight."""

from collections.abc import Callable

from . import Row

# Each is given a completion's text and its row of the data, whose own columns are in row["record"].
# None leaves the reward out of that completion's sum.
OWN_REWARDS: dict[str, Callable[[str, Row], float | None]] = {}
