"""CP-ViT in PyTorch, on timm's layers. Unlike Pith, it leaves the tokens where they are and builds
a mask for each image, as the paper describes it; and it folds by a matrix product."""

import json
import re

import timm
import torch
from safetensors.torch import load_file


class Twin(torch.nn.Module):
    def __init__(self, folder):
        super().__init__()
        config = json.loads((folder / "config.json").read_text())
        name = config["architecture"].removeprefix("cp_")
        self.vit = timm.create_model(
            name, num_classes=config["num_classes"], **config["model_args"]
        )
        self.vit.load_state_dict(load_file(folder / "model.safetensors"))
        self.wiring = config["wiring"]
        folds = re.findall(r"(\d+):(\d+)\+(\d+)", config["schedule"] or "")
        self.folds = {int(block): (int(core), int(rest)) for block, core, rest in folds}
        self.mean, self.std = (
            torch.tensor(config["preprocessing"][key]) for key in ("mean", "std")
        )

    def masks(self, rankings):
        """For each image's patches, most important first: which tokens may attend to which."""
        nodes, core, patches = self.wiring["nodes"], self.wiring["core"], rankings.shape[1]
        joined = torch.eye(nodes, dtype=torch.bool)
        for a, b in self.wiring["edges"]:
            joined[a, b] = joined[b, a] = True
        degree = joined.sum(1).tolist()
        larger = sorted(range(nodes), key=lambda node: -degree[node])[: patches % nodes]
        turn = sorted(range(nodes), key=lambda node: (node >= core, -degree[node]))
        seats = [node for node in turn for _ in range(patches // nodes + (node in larger))]
        node = torch.tensor(seats)[rankings.argsort(1)]
        masks = torch.ones(len(rankings), patches + 1, patches + 1, dtype=torch.bool)
        masks[:, 1:, 1:] = joined[node[:, :, None], node[:, None, :]]
        return masks[:, None]

    def run(self, patches, masks, ranks_by_attention=False):
        x = self.vit._pos_embed(patches)
        sizes = torch.ones(x.shape[:2])
        for index, block in enumerate(self.vit.blocks):
            heads = block.attn.num_heads
            q, k, v = (
                block.attn.qkv(block.norm1(x)).unflatten(2, (3, heads, -1)).permute(2, 0, 3, 1, 4)
            )
            logits = q @ k.mT * block.attn.scale + sizes.log()[:, None, None]
            if masks is not None and index >= self.wiring["dense_blocks"]:
                absent = 0 if self.wiring["mask"] == "multiply" else -torch.inf
                logits = logits.masked_fill(~masks, absent)
            weights = logits.softmax(-1)
            if ranks_by_attention and index == self.wiring["dense_blocks"] - 1:
                masks = self.masks(ranked(weights[:, :, 0, 1:].mean(1)))
            x = x + block.ls1(block.attn.proj((weights @ v).transpose(1, 2).flatten(2)))
            if index in self.folds:
                images = zip(ranked(weights[:, :, 0, 1:].mean(1)) + 1, k.sum(1), strict=True)
                held = torch.stack([deal(*image, *self.folds[index]) for image in images])
                held = held * sizes[:, None]
                sizes = held.sum(2)
                x = held @ x / sizes[..., None]
            x = x + block.ls2(block.mlp(block.norm2(x)))
        if self.vit.global_pool == "avg":
            mean = (x * sizes[..., None])[:, 1:].sum(1) / patches.shape[1]
            return self.vit.head(self.vit.fc_norm(mean))
        return self.vit.head(self.vit.norm(x)[:, 0])

    def embed(self, pixels):
        return self.vit.patch_embed(((pixels / 255 - self.mean) / self.std).permute(0, 3, 1, 2))

    def importance(self, pixels):
        """Eq. 4, for the predicted class, through the dense network."""
        patches = self.embed(pixels).detach().requires_grad_()
        (gradient,) = torch.autograd.grad(self.run(patches, None).amax(1).sum(), patches)
        return gradient.abs().mean(-1)

    def forward(self, pixels):
        assign, masks = self.wiring and self.wiring["assign"], None
        if assign == "shared":
            masks = self.masks(torch.tensor([self.wiring["order"]]))
        elif assign == "gradient":
            masks = self.masks(ranked(self.importance(pixels)))
        return self.run(self.embed(pixels), masks, assign == "attention")


@torch.no_grad()
def deal(order, keys, core, nodes):
    """[node, token]: whether that node holds that token."""
    kept, periphery = [0, *order[:core].tolist()], order[core:]
    directions = torch.nn.functional.normalize(keys[periphery].double())
    likeness, seeds = directions @ directions.T, [0]
    while len(seeds) < nodes:
        seeds.append(likeness[seeds].amax(0).argmin().item())
    held = torch.zeros(len(kept) + nodes, len(keys))
    held[range(len(kept)), kept] = 1
    held[len(kept) + likeness[sorted(seeds)].argmax(0), periphery] = 1
    return held


def ranked(scores):
    return scores.argsort(dim=1, descending=True, stable=True)
