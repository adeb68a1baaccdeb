"""Goes on with a Rollout Studio run in TRL's GRPOTrainer. Start it with `accelerate launch`: see README.md."""

import argparse
import json
from pathlib import Path

from datasets import Dataset
from studio import Config
from studio.models import load_another, load_exported, save_for_studio
from studio.prompts import prompt_ids, warm_up_example
from studio.settings import grpo_arguments, read_settings, warm_up_arguments
from studio.trainer import StudioTrainer
from transformers import PreTrainedTokenizerFast, set_seed
from trl import SFTTrainer

FOLDER = Path(__file__).parent
# The others are in `record` too, and TRL would take one called `image` for a picture.
COLUMNS = ["problem", "answers", "aliases", "source", "turns", "record", "prompt", "warm_up", "targets"]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, default=FOLDER / "output", help="for checkpoints, metrics and final/")
    parser.add_argument("--model", help="a Hub id or a folder to train afresh, in place of weights/")
    parser.add_argument("--resume", action="store_true", help="go on from the latest checkpoint in --output")
    parser.add_argument(
        "--set", action="append", default=[], metavar="KEY=VALUE", help="a key of config.yaml or of GRPOConfig"
    )
    arguments = parser.parse_args()
    has_checkpoint = any(arguments.output.glob("checkpoint-*"))
    if arguments.resume and not has_checkpoint:
        parser.error(f"{arguments.output} has no checkpoint to resume from.")
    if not arguments.resume and (has_checkpoint or (arguments.output / "final").exists()):
        parser.error(f"{arguments.output} already holds a run. Add --resume, or choose another --output.")
    return arguments


def load_split(config: Config, tokenizer: PreTrainedTokenizerFast, split: str) -> Dataset | None:
    """Over-long prompts are dropped, as in the studio."""
    path, limit = FOLDER / "data" / f"{split}.parquet", config["max_prompt_length"]
    if not path.exists():
        return None
    rows = Dataset.from_parquet(str(path), columns=COLUMNS)
    if limit is None:
        return rows
    kept = [place for place, prompt in enumerate(rows["prompt"]) if len(prompt_ids(tokenizer, prompt)) <= limit]
    if not kept:
        raise SystemExit(f"{path}: every prompt is longer than {limit} tokens. Raise max_prompt_length with --set.")
    if len(kept) < len(rows):
        print(f"{path}: dropped {len(rows) - len(kept)} of {len(rows)} prompts for being longer than {limit} tokens.")
    return rows.select(kept)


def main() -> None:
    arguments = parse_arguments()
    config, extra = read_settings(FOLDER / "config.yaml", arguments.set, arguments.model)
    if "judge" in config["reward_funcs"] and config["judge_url"]:
        print(f"Prompts, reference answers and replies are sent to {config['judge_url']} for the judge.")
    set_seed(config["seed"])
    model, tokenizer = load_another(config) if arguments.model else load_exported(config, FOLDER)
    train, test = (load_split(config, tokenizer, split) for split in ("train", "test"))
    if train is None:
        raise SystemExit(f"{FOLDER / 'data'}: there is no train.parquet.")
    settings = grpo_arguments(config, extra, arguments.output, has_test=test is not None)
    # TRL would take no step on fewer rows than a batch. The studio repeats them.
    needed = settings.generation_batch_size // settings.num_generations
    train = train.select([place % len(train) for place in range(max(needed, len(train)))])

    # A resume repeats it, because the KL term and RLPR's baselines refer to the weights that it leaves.
    if arguments.model and config["sft_steps"] > 0:
        if not train[0]["warm_up"]:
            raise SystemExit("No warm-up targets could be built from these rows. Add --set sft_steps=0.")
        examples = Dataset.from_list([warm_up_example(tokenizer, row) for row in train])
        warm_up = warm_up_arguments(config, arguments.output)
        SFTTrainer(model, args=warm_up, train_dataset=examples, processing_class=tokenizer).train()

    trainer = StudioTrainer(config, model, tokenizer, settings, train, test)
    trainer.train(resume_from_checkpoint=arguments.resume)
    if trainer.is_world_process_zero():
        final = arguments.output / "final"
        save_for_studio(config, model, tokenizer, FOLDER / "weights", final, trainer.state.global_step)
        lines = [json.dumps(line) + "\n" for line in trainer.state.log_history if "train_runtime" not in line]
        (arguments.output / "metrics.jsonl").write_text("".join(lines), encoding="utf-8")
        print(f"Drop {final} on Rollout Studio, or name it in `rollout eval --model`.")
    trainer.accelerator.end_training()


if __name__ == "__main__":
    main()
