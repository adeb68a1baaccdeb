"""Makes python/fixtures/idefics3: a small random vision model, and what transformers and peft compute on it in f32.

model/, adapter/            saved by transformers and peft
images/                     one of each kind of JPEG and PNG
images.json                 the SHA-256 of each one's RGB bytes, as decoded and as resized by each filter
features.safetensors        the connector's output for the images that the chats show
scores.json                 chats and completions, with log-probabilities and entropies, without and with the adapter
gradients-*.safetensors     of those scores, summed with the weights in scores.json
"""

import hashlib
import random
import shutil
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import ExifTags, Image
from safetensors.torch import save_file
from transformers import AutoConfig, AutoModelForImageTextToText
from transformers.image_transforms import convert_to_rgb

from make_fixtures import TEMPERATURE, random_sequence, write_json
from reference.images import Chat, load_processor, open_image, process_chat
from reference.scoring import load_model, score, trainable
from reference.small_models import ALL_PROJECTIONS, randomise, write_adapter
from reference.small_tokenizers import write_idefics3_tokenizer

FOLDER = Path(__file__).parent / "fixtures/idefics3"

CONFIG: dict[str, Any] = {
    "image_token_id": 289,
    "scale_factor": 2,
    "text_config": {
        "model_type": "llama",
        "vocab_size": 291,
        "hidden_size": 20,
        "intermediate_size": 27,
        "num_hidden_layers": 2,
        "num_attention_heads": 5,
        "num_key_value_heads": 1,
        "head_dim": 8,
        "max_position_embeddings": 256,
        "pad_token_id": 286,
    },
    "vision_config": {
        "hidden_size": 24,
        "intermediate_size": 37,
        "num_hidden_layers": 2,
        "num_attention_heads": 2,
        "image_size": 40,
        "patch_size": 5,
    },
}

PREPROCESSOR = {
    "image_processor_type": "Idefics3ImageProcessor",
    "do_image_splitting": True,
    "size": {"longest_edge": 90},
    "max_image_size": {"longest_edge": 40},
    "resample": 1,
    "image_mean": [0.5, 0.4, 0.3],
    "image_std": [0.5, 0.25, 0.4],
}

LORA = {"r": 3, "lora_alpha": 6, "target_modules": rf"model\.text_model\..*\.({'|'.join(ALL_PROJECTIONS)})"}

# Each is a user's message: the names of images, among texts.
QUESTIONS = [
    ["colour.jpg", "is there a cough"],
    ["colour.png", "is there a cough"],
    ["colour.jpg", "is there pain"],
    ["is ", "colour.png", " like ", "large-grey.jpg"],
    ["is there a cough"],
]


def picture(width: int, height: int, mode: str = "RGB") -> Image.Image:
    """Smooth colours with sharp edges, where a filter overshoots."""
    source = np.random.default_rng([width, height])
    smooth = Image.fromarray(source.integers(0, 256, (4, 5, 4), dtype=np.uint8)).resize((width, height))
    pixels = np.array(smooth)
    pixels[height // 3 : height // 2, width // 4 :] = 255
    pixels[:, width // 2, :3] = 0
    return Image.fromarray(pixels).convert(mode)


def write_images(folder: Path) -> None:
    folder.mkdir()
    turned = Image.Exif()
    turned[ExifTags.Base.Orientation] = 6
    picture(45, 29).save(folder / "colour.jpg")
    picture(21, 34).save(folder / "progressive.jpg", progressive=True, subsampling=0)
    picture(101, 133, "L").save(folder / "large-grey.jpg")
    picture(26, 17).save(folder / "turned.jpg", exif=turned)
    picture(19, 23).save(folder / "colour.png")
    picture(13, 11, "RGBA").save(folder / "alpha.png")
    picture(11, 14, "LA").save(folder / "grey-alpha.png")
    picture(200, 1, "L").save(folder / "grey-line.png")
    picture(13, 9, "1").save(folder / "one-bit.png")
    picture(15, 15).quantize(11).save(folder / "palette.png", bits=4, transparency=2)
    picture(12, 10).save(folder / "keyed.png", transparency=(0, 0, 0))


def write_model(folder: Path) -> None:
    model = AutoModelForImageTextToText.from_config(AutoConfig.for_model("idefics3", **CONFIG))
    randomise(model)
    model.to(torch.bfloat16).save_pretrained(folder)
    write_idefics3_tokenizer(folder)
    write_json(folder / "preprocessor_config.json", PREPROCESSOR)
    write_json(folder / "processor_config.json", {"processor_class": "Idefics3Processor", "image_seq_len": 16})


def image_digests() -> dict[str, Any]:
    processor = load_processor(FOLDER / "model").image_processor

    def digest(pixels: np.ndarray) -> str:
        return hashlib.sha256(pixels.astype(np.uint8).tobytes()).hexdigest()

    def describe(image: Image.Image) -> dict[str, Any]:
        resized = {}
        for resample in (1, 2, 3):
            pixels = processor(image, resample=resample, do_rescale=False, do_normalize=False)["pixel_values"]
            resized[resample] = digest(np.asarray(pixels)[0, 0].transpose(1, 2, 0))
        decoded = digest(convert_to_rgb(image, return_numpy=True))
        return {"width": image.width, "height": image.height, "decoded": decoded, "resized": resized}

    return {path.name: describe(open_image(path)) for path in sorted((FOLDER / "images").iterdir())}


def write_scores(source: random.Random) -> None:
    processor = load_processor(FOLDER / "model")
    sequences, pixels = [], []
    for question in QUESTIONS:
        names = [part for part in question if "." in part]
        content = [{"type": "image"} if part in names else {"type": "text", "text": part} for part in question]
        messages: Chat = [{"role": "user", "content": content}]
        prompt_ids, pixel_values = process_chat(processor, messages, [FOLDER / "images" / name for name in names])
        for length in (6, 2):
            sequences.append(random_sequence(source, prompt_ids, length) | {"messages": messages, "images": names})
            pixels.append(pixel_values)

    fixture: dict[str, Any] = {"temperature": TEMPERATURE, "sequences": sequences}
    for mode, adapter in [("full", None), ("lora", FOLDER / "adapter")]:
        model = load_model(FOLDER / "model", adapter)
        fixture[mode] = {"logprobs": [], "entropies": []}
        for sequence, pixel_values in zip(sequences, pixels, strict=True):
            ids: tuple[Any, Any] = sequence["prompt_ids"], sequence["completion_ids"]
            logprobs, entropies = score(model, *ids, TEMPERATURE, pixel_values=pixel_values)
            objective = logprobs @ torch.tensor(sequence["logprob_weights"])
            (objective + entropies @ torch.tensor(sequence["entropy_weights"])).backward()
            fixture[mode]["logprobs"].append(logprobs.tolist())
            fixture[mode]["entropies"].append(entropies.tolist())
        gradients = {
            name: weight.grad
            for name, weight in trainable(model).items()
            if weight.grad is not None and ("text_model" in name or "lm_head" in name)
        }
        save_file(gradients, FOLDER / f"gradients-{mode}.safetensors")
    write_json(FOLDER / "scores.json", fixture)


@torch.no_grad()
def write_features() -> None:
    processor = load_processor(FOLDER / "model").image_processor
    model: Any = load_model(FOLDER / "model")
    features = {}
    for name in sorted({part for question in QUESTIONS for part in question if "." in part}):
        inputs = processor(open_image(FOLDER / "images" / name), return_tensors="pt")
        features[name] = model.get_image_features(**inputs).pooler_output[0].contiguous()
    save_file(features, FOLDER / "features.safetensors")


def main() -> None:
    torch.set_num_threads(1)
    torch.manual_seed(0)
    if FOLDER.exists():
        shutil.rmtree(FOLDER)
    write_model(FOLDER / "model")
    write_adapter("idefics3", LORA, FOLDER / "model", FOLDER / "adapter")
    write_images(FOLDER / "images")
    write_json(FOLDER / "images.json", image_digests())
    write_features()
    write_scores(random.Random(0))


if __name__ == "__main__":
    main()
