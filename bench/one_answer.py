"""What `pith predict MODEL IMAGE` does, in PyTorch: one_answer.py MODEL IMAGE."""

import sys

import timm
import torch
from PIL import Image

model = timm.create_model(f"local-dir:{sys.argv[1]}", pretrained=True).eval()
transform = timm.data.create_transform(**timm.data.resolve_model_data_config(model))
with torch.no_grad():
    print(int(model(transform(Image.open(sys.argv[2]).convert("RGB"))[None]).argmax()))
