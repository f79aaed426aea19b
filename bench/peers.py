"""PyTorch's side of a timing. As a command, it saves a timm model: peers.py MODEL FOLDER."""

import ctypes
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

import timm
import torch
from timing import CONNECTION_RATIO, Job
from timm.models._hub import save_for_hf
from torch._inductor import config as inductor

WARM_UP_SECONDS = 0.5  # as Pith's
M_TRIM_THRESHOLD, M_MMAP_MAX = -1, -4

Step = Callable[[], object]


def keep_freed_memory() -> None:
    """By default glibc returns each step's activations to the system, which slows the peers."""
    mallopt = ctypes.CDLL(None).mallopt
    mallopt(M_TRIM_THRESHOLD, 2**31 - 1)
    mallopt(M_MMAP_MAX, 0)


def create_model(job: Job) -> Any:
    return timm.create_model(job.model, num_classes=job.classes, img_size=job.size)


def random_mask(tokens: int) -> torch.Tensor:
    keep = (torch.rand(tokens, tokens) < CONNECTION_RATIO) | torch.eye(tokens, dtype=torch.bool)
    return torch.zeros(tokens, tokens).masked_fill(~keep, -torch.inf)


def peer_step(job: Job, device: str, bf16: bool, compile_mode: str | None) -> Step:
    """A step of timm's model, on normalised pixels that are already on the device."""
    model = create_model(job).to(device)
    images = torch.randn(job.batch, 3, job.size, job.size, device=device)
    extra = {"attn_mask": random_mask(model.pos_embed.shape[1]).to(device)} if job.masked else {}
    if job.kind == "infer" and bf16:
        model, images = model.bfloat16(), images.bfloat16()
    model.train(job.kind == "train")
    net = torch.compile(model, mode=compile_mode) if compile_mode else model

    def infer() -> None:
        with torch.no_grad():
            net(images, **extra)

    labels = torch.randint(job.classes, (job.batch,), device=device)
    optimiser = torch.optim.AdamW(model.parameters(), 1e-4, fused=True)

    def train() -> None:
        with torch.autocast(device, torch.bfloat16, enabled=bf16):
            loss = torch.nn.functional.cross_entropy(net(images, **extra), labels)
        loss.backward()
        optimiser.step()
        optimiser.zero_grad()

    step = infer if job.kind == "infer" else train
    with inductor.patch(freezing=job.kind == "infer"):
        step()  # compiles, and claims the memory
    return step


def seconds_of(step: Step) -> float:
    start = time.perf_counter()
    step()
    if torch.cuda.is_initialized():
        torch.cuda.synchronize()
    return time.perf_counter() - start


def times_of(step: Step, seconds: float) -> list[float]:
    """Steps until `seconds` have passed."""
    times = [seconds_of(step)]
    while sum(times) < seconds:
        times.append(seconds_of(step))
    return times


def rate_of(job: Job, step: Step, steps: int) -> float:
    times_of(step, WARM_UP_SECONDS)
    return job.batch / statistics.median(seconds_of(step) for _ in range(steps))


if __name__ == "__main__":
    random_weights = timm.create_model(sys.argv[1], num_classes=100)
    save_for_hf(random_weights, sys.argv[2], safe_serialization=True)
