"""The two sides of a timing: `pith bench`, and the same work in PyTorch."""

import json
import statistics
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import timm
import torch
from torch._inductor import config as inductor

CLASSES = 100
WARM_UP_SECONDS = 0.5  # as Pith's
MASK_OPTIONS = ["--graph", "30,4", "--assign", "shared", "--dense-blocks", "0"]
CONNECTION_RATIO = 0.3  # about that graph's

Step = Callable[[], object]


@dataclass(frozen=True)
class Job:
    name: str
    kind: str  # "train" or "infer"
    batch: int
    target: float  # for Pith's speed over PyTorch's, in bf16
    masked: bool = False


def run_pith(command: str, job: Job, steps: int, *options: str) -> dict[str, Any]:
    line = [command, "bench", job.kind, "--batch", str(job.batch), "--steps", str(steps), "--json"]
    line += [*options, *(MASK_OPTIONS if job.masked else [])]
    output = subprocess.run(line, check=True, stdout=subprocess.PIPE, text=True).stdout
    return dict(json.loads(output.splitlines()[-1]))


def random_mask(tokens: int) -> torch.Tensor:
    keep = (torch.rand(tokens, tokens) < CONNECTION_RATIO) | torch.eye(tokens, dtype=torch.bool)
    return torch.zeros(tokens, tokens).masked_fill(~keep, -torch.inf)


def peer_step(job: Job, device: str, bf16: bool, compile_mode: str | None) -> Step:
    """A step of timm's ViT-S/16, on normalised pixels that are already on the device."""
    model: Any = timm.create_model("vit_small_patch16_224", num_classes=CLASSES).to(device)
    images = torch.randn(job.batch, 3, 224, 224, device=device)
    extra = {"attn_mask": random_mask(model.pos_embed.shape[1]).to(device)} if job.masked else {}
    if job.kind == "infer" and bf16:
        model, images = model.bfloat16(), images.bfloat16()
    model.train(job.kind == "train")
    net = torch.compile(model, mode=compile_mode) if compile_mode else model

    def infer() -> None:
        with torch.no_grad():
            net(images, **extra)

    if job.kind == "infer":
        with inductor.patch(freezing=True):  # the first call compiles
            infer()
        return infer

    labels = torch.randint(CLASSES, (job.batch,), device=device)
    optimiser = torch.optim.AdamW(model.parameters(), 1e-4, fused=True)

    def train() -> None:
        with torch.autocast(device, torch.bfloat16, enabled=bf16):
            loss = torch.nn.functional.cross_entropy(net(images, **extra), labels)
        loss.backward()
        optimiser.step()
        optimiser.zero_grad()

    return train


def seconds_of(step: Step) -> float:
    start = time.perf_counter()
    step()
    if torch.cuda.is_initialized():
        torch.cuda.synchronize()
    return time.perf_counter() - start


def rate_of(job: Job, step: Step, steps: int) -> float:
    warmed = 0.0
    while warmed < WARM_UP_SECONDS:
        warmed += seconds_of(step)
    return job.batch / statistics.median(seconds_of(step) for _ in range(steps))
