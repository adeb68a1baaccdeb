"""Writes python/fixtures/vrl: Verifiable RL checkpoints in the original layouts, and what PyTorch makes of them."""

import argparse
import copy
import json
from collections.abc import Callable
from pathlib import Path

import torch
from torch import Tensor, nn

from check_vrl import Model, Perceptron

FOLDER = Path(__file__).parent / "fixtures" / "vrl"
WIDTHS = {"edu": 3, "role": 2, "exec": 2, "depth": 1}
ROWS = 40
STEPS = 5
RATE = 0.01
CLIP = 0.5

# The original code's defaults, but for the widths.
CONFIG: dict[str, float] = {
    "policy_hidden": 12,
    "clf_hidden": 10,
    "max_steps": 5,
    "max_depth": 4,
    "n_rollouts": 10,
    "min_queries": 3,
    "predict_min_queries": 1,
    "reward_tp": 4.0,
    "reward_fp": -16.0,
    "reward_tn": 0.0,
    "reward_fn": -0.25,
    "step_penalty": -0.1,
    "repeat_penalty": -5.0,
    "clf_threshold": 0.3,
    "predict_threshold": 0.3,
    "tau_info": 1.0,
    "tau_stop": 4.0,
    "n_iterations": 1,
    "update_every": 25,
    "train_epochs": 1,
    "policy_lr": 5e-5,
    "clf_lr": 1e-5,
    "policy_batch": 128,
    "clf_batch": 512,
    "grad_clip": 5.0,
    "eps": 0.1,
    "policy_replay_max": 20000,
    "clf_replay_max": 40000,
    "policy_sample": 2000,
    "clf_sample": 4000,
    "freeze_clf_updates": 10,
    "clf_target_update_every": 5,
    "uncertain_delta": 0.01,
    "llm_bias": 0.05,
    "greedy": True,
}


def lively(inputs: int, hidden: int, outputs: int) -> Perceptron:
    """Large weights whose rows sum to 0, so that no one action wins in every case."""
    network = Perceptron(inputs, hidden, outputs)
    for name, parameter in network.named_parameters():
        nn.init.normal_(parameter, std=0.5 if name.endswith("weight") else 0.1)
        parameter.data -= parameter.data.mean(-1, keepdim=True)
    return network


def trained(start: Perceptron, states: Tensor, loss_of: Callable[[Tensor], Tensor]) -> tuple[list[float], object]:
    """The weights, end to end, after a few clipped Adam steps; and Adam's state."""
    network = copy.deepcopy(start)
    optimizer = torch.optim.Adam(network.parameters(), lr=RATE)
    for _ in range(STEPS):
        optimizer.zero_grad()
        loss_of(network(states)).backward()
        nn.utils.clip_grad_norm_(network.parameters(), CLIP)
        optimizer.step()
    return rounded(nn.utils.parameters_to_vector(network.parameters())), optimizer.state_dict()


def rounded(values: Tensor) -> list[float]:
    return [round(value, 7) for value in values.flatten().tolist()]


def main() -> None:
    torch.manual_seed(8)
    names, inputs = list(WIDTHS), sum(WIDTHS.values())
    policy = lively(inputs, int(CONFIG["policy_hidden"]), len(names) + 1)
    classifier = lively(inputs, int(CONFIG["clf_hidden"]), 1)
    features = {name: (torch.randn(ROWS, width) * 16).round().div(8).tolist() for name, width in WIDTHS.items()}
    model = Model(names, CONFIG, policy, classifier)

    masks = torch.randint(2 ** len(names), (ROWS,)).tolist()
    revealed = [[slot for slot in range(len(names)) if mask >> slot & 1] for mask in masks]
    cases = [[torch.tensor(features[name][row]) for name in names] for row in range(ROWS)]
    states = torch.stack([model.state(case, slots) for case, slots in zip(cases, revealed, strict=True)])
    barred = torch.tensor([[action in slots for action in range(len(names) + 1)] for slots in revealed])
    labels = torch.randint(2, (ROWS, 1)).float()
    targets = torch.randn(ROWS, len(names) + 1).softmax(1).round(decimals=3)

    def expected_return(logits: Tensor) -> Tensor:
        shares = logits.masked_fill(barred, -torch.inf).softmax(1)
        return (shares * ((shares + 1e-8).log() - targets)).sum(1).mean()

    after_classifier, classifier_adam = trained(
        classifier, states, lambda logits: nn.functional.binary_cross_entropy_with_logits(logits, labels)
    )
    after_policy, policy_adam = trained(
        policy, states, lambda logits: -(targets * (logits.softmax(1) + 1e-8).log()).sum(1).mean()
    )
    expected = {
        "features": features,
        "results": model.predict_all(features),
        "training": {
            "steps": STEPS,
            "rate": RATE,
            "clip": CLIP,
            "masks": masks,
            "labels": rounded(labels),
            "targets": [rounded(row) for row in targets],
            "classifier": after_classifier,
            "policy": after_policy,
            "expected_return": trained(policy, states, expected_return)[0],
        },
    }

    FOLDER.mkdir(parents=True, exist_ok=True)
    meta = {"slot_names": names, "slot_dims": WIDTHS, "config": CONFIG, "device": "cuda", "random_state": 8}
    (FOLDER / "meta.json").write_text(json.dumps(meta, indent=2) + "\n")
    (FOLDER / "expected.json").write_text(json.dumps(expected, separators=(",", ":")) + "\n")
    networks = {"policy_state_dict": policy.state_dict(), "clf_state_dict": classifier.state_dict()}
    torch.save(networks, FOLDER / "model.pt")

    # As the authors' scripts write them. One weight is a transposed view, part-way into its storage.
    viewed = classifier.state_dict()
    viewed["net.0.weight"] = torch.cat([torch.zeros(1, 10), viewed["net.0.weight"].T])[1:].T
    script = {
        "step": 2**40,
        "epoch": -1,
        "config": {"STATE_DIM": inputs, "ACTION_DIM": len(names) + 1, "FAST_MAX_STEPS": 5},
        **networks,
        "pol_opt_state_dict": policy_adam,
        "clf_opt_state_dict": classifier_adam,
        "extra": {"thresholds": [0.3], "metrics": {"f05": 0.37, "done": True, "note": None, "shape": (1, 2, 3)}},
    }
    torch.save(script, FOLDER / "final_model.pt")
    torch.save({"state_dict": viewed, "config": {}, "best_threshold": 0.3}, FOLDER / "pretrained_classifier.pt")
    torch.save({**networks, "args": argparse.Namespace(lr=0.1)}, FOLDER / "other_global.pt")


if __name__ == "__main__":
    main()
