"""Mixed precision and learning-rate schedules, for every trainer."""

import math

import torch


def mixed_precision(device: torch.device) -> torch.autocast:
    """Uses bfloat16 where the processor has it, which is twice as fast. Emulated, it is slower."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = torch.cpu.get_capabilities().get("avx512_bf16", False)
    return torch.autocast(device.type, torch.bfloat16, bool(native))


def set_learning_rates(optimiser: torch.optim.Optimizer, *rates: float) -> None:
    """One for each parameter group."""
    for group, rate in zip(optimiser.param_groups, rates, strict=True):
        group["lr"] = rate


def warmup_cosine(step: int, steps: int, warmup_steps: float) -> float:
    """The share of the peak learning rate: a linear warm-up, times a cosine decay."""
    return min(1, (step + 1) / warmup_steps) * (1 + math.cos(math.pi * step / steps)) / 2
