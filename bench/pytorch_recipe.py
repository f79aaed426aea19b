#!/usr/bin/env python3
"""Pith's default recipe for a dense timm ViT, in PyTorch: the baseline of accuracy.py.

    bench/pytorch_recipe.py DATA RUN/options.json [cpu|cuda]

DATA has train/, val/ and test/. The settings are those that a Pith run stored. Prints a JSON line.
"""

import json
import math
import sys
import time
from pathlib import Path
from typing import Any

import timm
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy
from torch.utils.data import DataLoader
from torchvision import transforms
from torchvision.datasets import ImageFolder

BICUBIC = transforms.InterpolationMode.BICUBIC
HEAD_RATE, HEAD_BATCH, HEAD_STEPS, HEAD_EPOCHS = 0.01, 256, 200, 10


def rate_share(step: int, warmup: int, steps: int) -> float:
    if step < warmup:
        return (step + 1) / (warmup + 1)
    return 0.001 + 0.999 * (1 + math.cos(math.pi * (step - warmup) / (steps - warmup))) / 2


def parameter_groups(vit: Any, rate: float, layer_decay: float, decay: float) -> list[Any]:
    groups: dict[tuple[int, bool], list[Tensor]] = {}
    for name, weight in vit.named_parameters():
        part, _, rest = name.partition(".")
        block = int(rest.split(".")[0]) if part == "blocks" else -1
        below_head = 0 if part in ("norm", "head") else len(vit.blocks) - block
        is_matrix = name.endswith("weight") and weight.dim() > 1
        groups.setdefault((below_head, is_matrix), []).append(weight)
    return [
        {"params": weights, "lr": rate * layer_decay**below_head, "weight_decay": decay * is_matrix}
        for (below_head, is_matrix), weights in groups.items()
    ]


def light_crop(image: Any) -> Any:
    shape = image.width / image.height
    box = transforms.RandomResizedCrop.get_params(image, [0.6, 1], [shape * 3 / 4, shape * 4 / 3])
    top, left, height, width = box
    return image.crop((left, top, left + width, top + height))


class Run:
    def __init__(self, data: Path, options: dict[str, Any], device: str) -> None:
        torch.manual_seed(options.get("seed", 0))
        self.options, self.device = options, device
        size = (options.get("height", 224), options.get("width", 224))
        plain = [transforms.Resize(size, BICUBIC), transforms.PILToTensor()]
        light = [light_crop, *plain]
        self.parts = {
            part: ImageFolder(data / part, transforms.Compose(plain))
            for part in ("train", "val", "test")
        }
        self.augmented = ImageFolder(data / "train", transforms.Compose(light))
        sizes = torch.bincount(torch.tensor(self.augmented.targets)).to(device)
        self.class_weights = sizes.sum() / len(sizes) / sizes

        source = "local-dir" if Path(options["from"]).is_dir() else "hf-hub"
        self.model = timm.create_model(
            f"{source}:{options['from']}", pretrained=True, num_classes=len(sizes), img_size=size
        ).to(device)
        self.mean, self.std = (
            torch.tensor(self.model.pretrained_cfg[key], device=device)[:, None, None]
            for key in ("mean", "std")
        )

    def features(self, pixels: Tensor) -> Tensor:
        normalised = (pixels.to(self.device) / 255 - self.mean) / self.std
        with torch.autocast(self.device, torch.bfloat16, enabled=self.device == "cuda"):
            return self.model.forward_features(normalised)[:, 0].float()

    def loader(self, images: Any, **batching: Any) -> Any:
        return DataLoader(images, num_workers=3 if self.device == "cuda" else 0, **batching)

    @torch.no_grad()
    def all_features(self, part: str) -> tuple[Tensor, Tensor]:
        batches = self.loader(self.parts[part], batch_size=32)
        features = torch.cat([self.features(pixels) for pixels, _ in batches])
        return features, torch.tensor(self.parts[part].targets, device=self.device)

    def loss(self, logits: Tensor, labels: Tensor) -> Tensor:
        smoothing = self.options["label-smoothing"]
        losses = cross_entropy(logits, labels, label_smoothing=smoothing, reduction="none")
        return (losses * self.class_weights[labels]).mean()

    def fit_head(self) -> None:
        features, labels = self.all_features("train")
        centre = features.mean(0)
        scale = (features - centre).square().mean().rsqrt()
        features, head = (features - centre) * scale, self.model.head
        for weight in head.parameters():
            torch.nn.init.zeros_(weight)
        groups = [{"params": [head.weight]}, {"params": [head.bias], "weight_decay": 0}]
        optimiser = torch.optim.AdamW(
            groups, HEAD_RATE, weight_decay=min(30, 340 / len(labels) ** 0.5)
        )
        steps = math.ceil(len(labels) / HEAD_BATCH)
        epochs = max(HEAD_EPOCHS, math.ceil(HEAD_STEPS / steps))
        schedule = self.schedule(optimiser, 0, epochs * steps)
        for _ in range(epochs):
            for chosen in torch.randperm(len(labels)).tensor_split(steps):
                self.step(self.loss(head(features[chosen]), labels[chosen]), schedule, math.inf)
        head.weight.data *= scale
        head.bias.data -= head.weight.data @ centre

    @staticmethod
    def schedule(optimiser: Any, warmup: int, steps: int) -> Any:
        return torch.optim.lr_scheduler.LambdaLR(optimiser, lambda i: rate_share(i, warmup, steps))

    def step(self, loss: Tensor, schedule: Any, clip: float) -> None:
        schedule.optimizer.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(self.model.parameters(), clip)
        schedule.optimizer.step()
        schedule.step()

    @torch.no_grad()
    def score(self, part: str) -> tuple[float, float, float]:
        """Balanced accuracy and minus the loss, by which an epoch is chosen; then accuracy."""
        features, labels = self.all_features(part)
        logits = self.model.head(features)
        right = (logits.argmax(1) == labels).double()
        recall = torch.bincount(labels, right) / torch.bincount(labels)
        loss = cross_entropy(logits, labels).item()
        return round(recall.nanmean().item(), 9), -loss, right.mean().item()

    def snapshot(self) -> tuple[tuple[float, float, float], dict[str, Tensor]]:
        return self.score("val"), {k: v.clone() for k, v in self.model.state_dict().items()}

    def fine_tune(self) -> None:
        options, steps = self.options, math.ceil(len(self.augmented) / self.options["batch"])
        groups = parameter_groups(
            self.model, options["lr"], options["layer-decay"], options["weight-decay"]
        )
        optimiser = torch.optim.AdamW(groups, fused=True)
        best = self.snapshot()
        usual = max(5, min(math.ceil(6000 / len(self.augmented)), 10))
        epochs = options.get("epochs", 2 if best[0][0] >= 0.9 else usual)
        warmup = round(options.get("warmup", 0.1 * epochs) * steps)
        schedule = self.schedule(optimiser, warmup, epochs * steps)
        for _ in range(epochs):
            batches = [b.tolist() for b in torch.randperm(len(self.augmented)).tensor_split(steps)]
            for pixels, labels in self.loader(self.augmented, batch_sampler=batches):
                loss = self.loss(self.model.head(self.features(pixels)), labels.to(self.device))
                self.step(loss, schedule, options["clip"] or math.inf)
            best = max(best, self.snapshot(), key=lambda snapshot: snapshot[0])
        self.model.load_state_dict(best[1])


def main(data: str, options: str, device: str = "cpu") -> None:
    start = time.perf_counter()
    run = Run(Path(data), json.loads(Path(options).read_text()), device)
    run.fit_head()
    run.fine_tune()
    accuracy = run.score("test")[2]
    print(json.dumps({"test_accuracy": accuracy, "seconds": time.perf_counter() - start}))


if __name__ == "__main__":
    main(*sys.argv[1:])
