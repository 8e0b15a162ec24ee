"""The pretrained network's weights: downloaded once, and then carried by each model file."""

from __future__ import annotations

import hashlib
import logging
from collections.abc import Mapping

import numpy as np

from edgeshot.errors import EdgeshotError, missing_extra

log = logging.getLogger("edgeshot")
REPOSITORY = "timm/mobilenetv3_small_100.lamb_in1k"  # on the Hugging Face Hub; Apache-2.0
USED_PREFIXES = "conv_stem.", "bn1.", "blocks."  # the rest is its classifier
SHA256 = "7c949303be93706cdb396c5df04c1a63277591977c7cac0d44f1382334ff4395"

# Only one set of weights has that digest, so all models in a process can share it.
_held: dict[str, np.ndarray] = {}


def weights() -> dict[str, np.ndarray]:
    """Return them by name, and download them if no model has brought them yet."""
    if not _held:
        try:
            adopt(_downloaded())
        except ValueError:
            raise EdgeshotError(f"{REPOSITORY} is not the network that edgeshot expects") from None
    return _held


def adopt(arrays: Mapping[str, np.ndarray]) -> None:
    """Use these weights from now on. Raises ValueError unless they are the right ones."""
    digest = hashlib.sha256()
    for name, array in sorted(arrays.items()):
        digest.update(f"{name} {array.dtype.str} {array.shape}".encode() + array.tobytes())
    if digest.hexdigest() != SHA256:
        raise ValueError("its pretrained network is damaged")
    _held.update({name: array.copy() for name, array in arrays.items()})


def _downloaded() -> dict[str, np.ndarray]:
    try:
        from huggingface_hub import hf_hub_download
        from safetensors.numpy import load_file
    except ImportError:
        raise missing_extra("a new pretrained model", "pretrained") from None
    log.info("fetching %s, 10 MB, unless Hugging Face's cache has it", REPOSITORY)
    try:
        arrays = load_file(hf_hub_download(REPOSITORY, "model.safetensors", token=False))
    except Exception as error:  # the hub's, its HTTP client's and the reader's share no base
        cause = " ".join(str(error).split())
        raise EdgeshotError(f"cannot download {REPOSITORY}: {cause}") from None
    return {n: a for n, a in arrays.items() if n.startswith(USED_PREFIXES) and a.ndim}
