"""Images as transformers' Idefics3 processor sees them: through Pillow, and with no splitting into tiles."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from PIL import Image, ImageOps
from torch import Tensor
from transformers import AutoProcessor, ProcessorMixin

type Chat = list[dict[str, Any]]


def open_image(path: str | Path) -> Image.Image:
    return ImageOps.exif_transpose(Image.open(path))


def load_processor(model: str | Path, as_saved: bool = False) -> ProcessorMixin:
    """Splitting is turned off, unless the model's own files are to decide."""
    overrides = {} if as_saved else {"do_image_splitting": False}
    return AutoProcessor.from_pretrained(model, backend="pil", **overrides)


def process_chat(
    processor: ProcessorMixin, messages: Chat, paths: Sequence[str | Path]
) -> tuple[list[int], Tensor | None]:
    """The prompt's ids, and its pixels as [1, images, 3, side, side]."""
    text = processor.apply_chat_template(messages, add_generation_prompt=True)
    images = [[open_image(path) for path in paths]] if paths else None
    inputs = processor(text=text, images=images, return_tensors="pt")
    return inputs["input_ids"][0].tolist(), inputs.get("pixel_values")
