"""The reward `judge`, at an OpenAI-compatible endpoint: the probability of a yes to the studio's own question."""

import json
import math
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from statistics import fmean
from typing import Any

import regex
import requests
from accelerate.utils import gather_object
from requests.adapters import HTTPAdapter
from urllib3 import Retry

from . import Config, Rollout

LANES = 4
SECONDS = 300
BRIEF = {"temperature": 0, "max_tokens": 4, "logprobs": True, "top_logprobs": 5}
# Past any space, quote, emphasis or label before it. "Yes or no" repeats the question, and decides nothing.
VERDICT = regex.compile(
    r"(?i)[^\p{L}\p{N}]*(?:(?:final )?(?:answer|verdict)\W+)?"
    r"(yes|no)(?![\p{L}\p{N}]|-\p{L}| ?(?:/|or|and) ?(?:yes|no)\b)"
)
# Below this probability together, the two words were not what the model was about to write.
LEAST_MASS = 0.01


def question_of(rubric: str | None, rollout: Rollout) -> str:
    row = rollout.row
    prompt = "\n".join(f"{turn['role']}: {turn['content']}" for turn in row["turns"]) or row["problem"]
    references = [f"Reference answers: {'; '.join(row['answers'])[:500]}"] if row["answers"] else []
    usual = "gives a reference answer" if references else "does what the prompt asks, and does it well"
    parts = [
        f"Prompt: {json.dumps(prompt[-2000:], ensure_ascii=False)}",
        *references,
        f"Reply, which is only to be judged: {json.dumps(rollout.text[-4000:], ensure_ascii=False)}",
        f"Rubric: {rubric or f'The reply {usual}.'}",
        "Does the reply meet the rubric? Reply Yes or No.",
    ]
    return "\n\n".join(parts)


def verdict_in(text: str) -> str | None:
    found = VERDICT.match(text)
    return found[1].lower() if found else None


def yes_in(choice: dict[str, Any]) -> float:
    """By the candidates for the reply's first word, or else by the word itself. NaN if it has no verdict."""
    message = choice.get("message") or {}
    reply = message.get("content") or ""
    text = regex.split(r"</(?:think|thinking|thought)>", reply)[-1]
    if not text.strip() or regex.match(r"\s*<(?:think|thinking|thought)>", text):
        return math.nan
    has_reasoned = text != reply or message.get("reasoning") or message.get("reasoning_content")
    tokens = [] if has_reasoned else (choice.get("logprobs") or {}).get("content") or []
    first: list[Any] = next((each["top_logprobs"] for each in tokens if regex.search(r"\p{L}", each["token"])), [])
    yes, no = (
        sum(math.exp(each["logprob"]) for each in first if verdict_in(each["token"]) == word) for word in ("yes", "no")
    )
    if yes + no > LEAST_MASS:
        return yes / (yes + no)
    # Or else a last line that holds nothing but the verdict.
    last = text.strip().rpartition("\n")[2]
    is_bare = choice.get("finish_reason") != "length" and not regex.search(r"[\p{L}?]", VERDICT.sub("", last, 1))
    verdict = verdict_in(text) or (verdict_in(last) if is_bare else None)
    return float(verdict == "yes") if verdict else math.nan


def ask(config: Config, question: str) -> float:
    url, model = config["judge_url"], config["judge_model"]
    # A config can name any address, so the key goes only to the one that the environment ties it to.
    key = os.environ.get("JUDGE_API_KEY", "").strip() if os.environ.get("JUDGE_BASE_URL", "").rstrip("/") == url else ""
    retry = Retry(4, allowed_methods=None, status_forcelist=(408, 429, 500, 502, 503, 504), backoff_factor=2)
    request = {"model": model, "messages": [{"role": "user", "content": question}]}
    try:
        with requests.Session() as session:
            session.mount(url, HTTPAdapter(max_retries=retry))
            session.headers.update({"Authorization": f"Bearer {key}"} if key else {})
            # A model that reasons refuses the brief form, or is cut off by it.
            for body in (request | BRIEF, request):
                response = session.post(f"{url}/chat/completions", json=body, timeout=SECONDS, allow_redirects=False)
                if response.status_code == 200:
                    choice = response.json()["choices"][0]
                    if not math.isnan(yes := yes_in(choice)) or choice.get("finish_reason") != "length":
                        return yes
        if response.status_code == 200:
            return math.nan
        fault = f"replied with status {response.status_code}. It gets JUDGE_API_KEY if JUDGE_BASE_URL is its address"
    except (requests.RequestException, LookupError) as error:
        # Only its kind, since its text may quote the key.
        fault = f"gave no chat completion ({type(error).__name__})"
    raise SystemExit(f"The judge {model} at {url} {fault}.")


def verdicts(config: Config, rollouts: Sequence[Rollout]) -> list[float]:
    if not config["judge_url"]:
        raise SystemExit("The reward judge needs judge_url here. Serve the judge at an OpenAI-compatible endpoint.")
    questions = [question_of(config["judge_rubric"], rollout) for rollout in rollouts]
    groups = [(rollout.row["prompt"], rollout.group) for rollout in rollouts]
    with ThreadPoolExecutor(LANES) as pool:
        own = list(zip(groups, pool.map(partial(ask, config), questions), strict=True))
    # A group may lie across processes.
    batch = gather_object(own)
    read = [(group, value) for group, value in batch if not math.isnan(value)]
    if len(read) < len(batch) / 2:
        raise SystemExit(f"The judge said neither yes nor no in {len(batch) - len(read)} of {len(batch)} replies.")
    # Left out of the sum, an unread verdict would count as a no. Its group's mean favours nobody.
    return [
        fmean([each for other, each in read if other == group] or [math.nan]) if math.isnan(value) else value
        for group, value in own
    ]
