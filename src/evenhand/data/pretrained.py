"""An image's features, from a pretrained network. `transformers` reads it, and loads only when one is named."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from evenhand.core import InputError, import_extra, listing, quoted

_WEIGHTS = "model.safetensors"


@dataclass(frozen=True)
class PretrainedNetwork:
    """A vision network without its head, and the resizing and scaling with which it was trained."""

    processor: Any
    model: Any
    has_pooler: bool

    @classmethod
    def load(cls, network: str | os.PathLike[str]) -> Self:
        """From a folder, or else from the Hugging Face Hub. No code that comes with it is run, and no pickle read."""
        if not isinstance(network, str | os.PathLike):
            raise InputError(f'network must be a folder, or a name such as "facebook/dinov2-small"; got {network!r}.')
        folder = Path(network).expanduser()
        if not folder.is_dir() and (not isinstance(network, str) or folder.is_absolute() or network.startswith(".")):
            raise InputError(f"The network {quoted(network)} is not a folder.")
        source = str(folder if folder.is_dir() else network)
        *_, safetensors, transformers = (
            import_extra(module, "pretrained", "A pretrained network")
            for module in ("PIL", "torch", "safetensors", "transformers")
        )
        try:
            with _quiet(transformers.logging):
                config = transformers.AutoConfig.from_pretrained(source, trust_remote_code=False)
                # A configuration can name a pickle as its weights, and code on the Hub as its attention.
                config.transformers_weights = _WEIGHTS
                processor = transformers.AutoImageProcessor.from_pretrained(
                    source, backend="pil", trust_remote_code=False
                )
                model, loading = transformers.AutoModel.from_pretrained(
                    source,
                    config=config,
                    attn_implementation="eager",
                    dtype="float32",
                    use_safetensors=True,
                    trust_remote_code=False,
                    output_loading_info=True,
                )
        except (OSError, ValueError, RuntimeError, ImportError, safetensors.SafetensorError) as error:
            cause = str(error).strip().partition("\n")[0].partition(". ")[0].rstrip(" .")
            raise InputError(
                f"Cannot load the network {quoted(network)}: {cause}. Name a vision model on the Hugging Face Hub, or "
                f"a folder, with config.json, preprocessor_config.json and {_WEIGHTS}, that needs no code of its own."
            ) from error
        # transformers fills in missing weights at random. A classifier's file often lacks the pooler's.
        missing = sorted(name for name in loading["missing_keys"] if not name.endswith("num_batches_tracked"))
        if needed := [name for name in missing if not name.startswith("pooler.")]:
            raise InputError(f"The network {quoted(network)} lacks weights, such as {listing(needed, 2)}.")
        return cls(processor, getattr(model, "vision_model", model).requires_grad_(False), not missing)

    def features(self, image: Any) -> NDArray[np.float32]:
        """The pooled output, or else the mean of the last layer. Images go singly, so none is padded to another."""
        output = self.model(**self.processor(image, return_tensors="pt"))
        if self.has_pooler and output.get("pooler_output") is not None:
            return output.pooler_output.numpy().ravel()
        last = output.last_hidden_state[0].numpy()
        # A convolution gives (features, height, width), and a transformer (patches, features).
        return last.mean(axis=(1, 2) if last.ndim == 3 else 0)


@contextmanager
def _quiet(logging: Any) -> Iterator[None]:
    """Without this, each load prints a bar and a table of the head's unused weights."""
    level, had_bar = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(level)
        if had_bar:
            logging.enable_progress_bar()
