"""The importance that `pith explain` gives, against its definition in PyTorch."""

import timm
import torch
from conftest import run_pith
from torch.nn.functional import conv2d

NAME = "timm/vit_tiny_patch16_224.augreg_in21k_ft_in1k"


def evidence(vit, pixels):
    """What each patch adds to the class token is built in full, and then read by the head."""
    x, added = vit._pos_embed(vit.patch_embed(pixels[None]))[0], []
    for block in vit.blocks:
        attention = block.attn
        q, k, v = attention.qkv(block.norm1(x)).unflatten(1, (3, attention.num_heads, -1)).unbind(1)
        weights = ((k * q[0]).sum(-1) * attention.scale).softmax(0)
        added.append((weights[..., None] * v).flatten(1)[1:] @ attention.proj.weight.T)
        x = block(x[None])[0]
    answer = vit.head(vit.norm(x[0])).argmax()
    added = torch.stack(added[8:])
    logits = (added - added.mean(-1, keepdim=True)) * vit.norm.weight @ vit.head.weight.T
    raised = (logits[..., answer] - logits.mean(-1)).relu()
    agreed = (raised / raised.sum(1, keepdim=True) + 1e-5).log().mean(0).exp().view(1, 1, 14, 14)
    blur = torch.outer(*[torch.tensor([1.0, 2, 1])] * 2)[None, None]
    blurred = conv2d(agreed, blur, padding=1) / conv2d(torch.ones_like(agreed), blur, padding=1)
    return blurred.flatten() / blurred.sum()


@torch.no_grad()
def test_importance_is_the_evidence_for_the_answer(files, images, tmp_path):
    vit = timm.create_model(f"hf-hub:{NAME}", pretrained=True).eval()
    transform = timm.data.create_transform(**timm.data.resolve_model_data_config(vit))
    answers = run_pith("explain", NAME, *files[:4], "--out", tmp_path)
    for answer, image in zip(answers, images[:4], strict=True):
        expected = evidence(vit, transform(image))
        torch.testing.assert_close(torch.tensor(answer["importance"]), expected, atol=1e-4, rtol=0)
