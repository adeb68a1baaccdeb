"""Reads two GGUF files of one model with llama.cpp's own library, and rounds the first as the second is.

check_gguf.py F32 ROUNDED   prints the tensors that differ, the types that were used, and the error over the weights
"""

import json
import sys

import gguf
import numpy as np


def main(exact_path: str, rounded_path: str) -> None:
    pairs = list(zip(gguf.GGUFReader(exact_path).tensors, gguf.GGUFReader(rounded_path).tensors, strict=True))
    differing = [
        exact.name
        for exact, rounded in pairs
        if gguf.quantize(exact.data, rounded.tensor_type).tobytes() != rounded.data.tobytes()
    ]
    weights = np.concatenate([exact.data.ravel() for exact, _ in pairs]).astype(np.float64)
    read = np.concatenate([gguf.dequantize(rounded.data, rounded.tensor_type).ravel() for _, rounded in pairs])
    error = np.linalg.norm(read - weights) / np.linalg.norm(weights)
    types = sorted({rounded.tensor_type.name for _, rounded in pairs})
    print(json.dumps({"differing": differing, "types": types, "error": float(error)}))


if __name__ == "__main__":
    main(*sys.argv[1:])
