"""The global configuration of torch, and the choice of the training device."""

import torch

from carassist.core.errors import CarAssistError


def configure_torch(thread_count: int, seed: int) -> None:
    torch.set_num_threads(thread_count)
    torch.manual_seed(seed)
    torch.backends.cuda.matmul.allow_tf32 = True


def select_device_type(device: str, encoder: str) -> str:
    """Return "cuda" or "cpu" for `device`, which may be "auto". Raise CarAssistError if "cuda" is unavailable."""
    can_use_cuda = encoder == "minilm" and torch.cuda.is_available()
    if device == "cuda" and not can_use_cuda:
        raise CarAssistError("--device cuda needs a CUDA GPU that torch can use, and --encoder minilm.")
    return "cuda" if can_use_cuda and device != "cpu" else "cpu"
