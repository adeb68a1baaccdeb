"""For each {text, ids, solution} on stdin: what each of TRL's stock rewards pays."""

import json
import logging
import sys

from trl import rewards

REWARDS = {
    "accuracy_reward": rewards.accuracy_reward,
    "reasoning_accuracy_reward": rewards.reasoning_accuracy_reward,
    "think_format_reward": rewards.think_format_reward,
    "get_cosine_scaled_reward": rewards.get_cosine_scaled_reward(max_len=80),
    "get_repetition_penalty_reward": rewards.get_repetition_penalty_reward(),
    "get_soft_overlong_punishment": rewards.get_soft_overlong_punishment(max_completion_len=90, soft_punish_cache=40),
}


def main() -> None:
    logging.disable()
    replies = json.loads(sys.stdin.buffer.read())
    columns = {
        "completions": [[{"role": "assistant", "content": reply["text"]}] for reply in replies],
        "completion_ids": [reply["ids"] for reply in replies],
        "solution": [reply["solution"] for reply in replies],
    }
    json.dump({name: reward(**columns) for name, reward in REWARDS.items()}, sys.stdout)


if __name__ == "__main__":
    main()
