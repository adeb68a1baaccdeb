"""Runs JavaScript in QuickJS, which has no network, files or imports. Each call starts afresh, as in the studio."""

import json
import math
import re

import quickjs

from . import Description, Rollout

# Above the studio's limits: this clock counts every thread of the process, and pointers here are twice as wide.
CPU_SECONDS = 20
MEMORY_MIB = 128
LONGEST_QUOTE = 300

BEFORE = """
globalThis.console = { log() {}, info() {}, warn() {}, error() {} };
globalThis.module = { exports: {} };
globalThis.exports = module.exports;
"""
# The binding hands back no module's exports, so the module, which it calls <input>, imports itself.
AFTER = """
;import * as $own from '<input>';
globalThis.$found = [$own.default, typeof reward === 'function' && reward, module.exports, module.exports.reward];
"""
CALL = """(input) => {
  if ('$fault' in globalThis) throw $fault;
  const reward = $found.find((each) => typeof each === 'function');
  if (!reward) throw 'it has no function called reward, and no default export';
  const value = reward(input);
  if (value === null) return NaN;
  if (typeof value === 'boolean' || (typeof value === 'number' && isFinite(Math.fround(value)))) return Number(value);
  throw `it returned ${String(value)}, where a finite number, a boolean or null is needed`;
}"""


def new_context() -> quickjs.Context:
    context = quickjs.Context()
    context.set_time_limit(CPU_SECONDS)
    context.set_memory_limit(MEMORY_MIB * 2**20)
    return context


def input_of(rollout: Rollout, description: Description) -> dict[str, object]:
    prompt = rollout.row["prompt"]
    asked, prefill = (prompt[:-1], prompt[-1]["content"]) if prompt[-1]["role"] == "assistant" else (prompt, "")
    return {
        "completion": rollout.text,
        "problem": rollout.row["problem"],
        "answers": rollout.row["answers"],
        "valid": description.valid,
        "candidates": [
            {"answer": text, "confidence": None if math.isnan(confidence) else confidence, "correct": correct}
            for text, confidence, correct, _ in description.answers
        ],
        "truncated": rollout.truncated,
        "tokens": len(rollout.ids),
        "row": rollout.row["record"],
        "messages": [*asked, {"role": "assistant", "content": prefill + rollout.text}],
        "group": rollout.group,
    }


def reward(name: str, code: str, rollout: Rollout, description: Description) -> float:
    context = new_context()
    try:
        # Read first, so that the code cannot change how.
        call, given = context.eval(CALL), context.parse_json(json.dumps(input_of(rollout, description)))
        context.eval(BEFORE)
        context.eval("(loading) => loading.catch((fault) => (globalThis.$fault = fault))")(context.module(code + AFTER))
        while context.execute_pending_job():
            pass
        return float(call(given))
    except quickjs.JSException as error:
        cause, _, stack = str(error).partition("\n")
        limits = {
            "InternalError: interrupted": f"it ran for over {CPU_SECONDS} s on one completion, and was stopped",
            "InternalError: out of memory": f"it needs more than {MEMORY_MIB} MiB of memory, and was stopped",
        }
        line = re.search(r"<input>:(\d+)", stack)
        raise SystemExit(
            f"Reward {name}{f', line {line[1]}' if line else ''}: {limits.get(cause, cause)}.\n"
            f"The completion was {json.dumps(rollout.text[:LONGEST_QUOTE])}."
        ) from None


def is_found(pattern: str, flags: str, text: str) -> bool:
    """By JavaScript's rules for a regular expression."""
    try:
        return bool(new_context().eval(f"RegExp({json.dumps(pattern)}, '{flags}').test({json.dumps(text)})"))
    except quickjs.JSException as error:
        raise SystemExit(f"The pattern {json.dumps(pattern)} failed: {str(error).splitlines()[0]}.") from None
