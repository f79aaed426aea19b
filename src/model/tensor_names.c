#include "model/tensor_names.h"

#include <string.h>

#include "base/numbers.h"

/* timm's name for a module, and transformers': its ViT's before and since version 5, and its
 * DINOv2's likewise. A NULL stands for the first of the four. */
static const struct {
    const char *ours, *theirs[4];
} MODULES[] = {
    {"cls_token", {"embeddings.cls_token"}},
    {"pos_embed", {"embeddings.position_embeddings"}},
    {"patch_embed.proj", {"embeddings.patch_embeddings.projection"}},
    {"norm1", {"layernorm_before", NULL, "norm1", "norm1"}},
    {"attn.qkv", {"attention.attention.query", "attention.q_proj", NULL, "attention.q_proj"}},
    {"attn.qkv", {"attention.attention.key", "attention.k_proj", NULL, "attention.k_proj"}},
    {"attn.qkv", {"attention.attention.value", "attention.v_proj", NULL, "attention.v_proj"}},
    {"attn.proj", {"attention.output.dense", "attention.o_proj", NULL, "attention.o_proj"}},
    {"ls1.gamma", {"layer_scale1.lambda1"}},
    {"norm2", {"layernorm_after", NULL, "norm2", "norm2"}},
    {"mlp.fc1", {"intermediate.dense", "mlp.fc1", "mlp.fc1", "mlp.fc1"}},
    {"mlp.fc2", {"output.dense", "mlp.fc2", "mlp.fc2", "mlp.fc2"}},
    {"ls2.gamma", {"layer_scale2.lambda1"}},
    {"norm", {"layernorm"}},
    {"head", {"classifier"}},
};

/* The rest of the name after these whole dotted words, or NULL. */
static const char *after(const char *name, const char *module) {
    const size_t length = strlen(module);
    if (strncmp(name, module, length) != 0 || (name[length] != '.' && name[length] != '\0'))
        return NULL;
    return name + length;
}

static bool mentions(const Safetensors *file, const char *text) {
    for (size_t i = 0; i < file->count; i++)
        if (strstr(file->tensors[i].name, text))
            return true;
    return false;
}

Naming naming_of(const Safetensors *file, Family family) {
    if (family == FAMILY_TIMM)
        return (Naming){family, "", mentions(file, "fc_norm.")};
    const char *backbone = family == FAMILY_TRANSFORMERS_VIT ? "vit." : "dinov2.";
    return (Naming){family, mentions(file, backbone) ? backbone : "", mentions(file, ".q_proj.")};
}

TensorNames naming_tensors(const Naming *naming, const Weight *weight) {
    TensorNames found = {0};
    const char *name = weight->name;
    if (naming->family == FAMILY_TIMM) {
        snprintf(found.names[found.count++], sizeof *found.names, "%s%s",
                 naming->renamed && after(name, "norm") ? "fc_" : "", name);
        return found;
    }
    const bool dinov2 = naming->family == FAMILY_TRANSFORMERS_DINOV2;
    char block[32] = "";
    if (after(name, "blocks")) {
        snprintf(block, sizeof block, "%s.%d.",
                 naming->renamed && !dinov2 ? "layers" : "encoder.layer", weight->layer - 1);
        name = strchr(name + strlen("blocks."), '.') + 1;
    }
    for (size_t i = 0; i < COUNT_OF(MODULES); i++) {
        const char *leaf = after(name, MODULES[i].ours);
        const char *module = MODULES[i].theirs[2 * dinov2 + naming->renamed];
        if (leaf)
            snprintf(found.names[found.count++], sizeof *found.names, "%s%s%s%s",
                     after(name, "head") ? "" : naming->backbone, block,
                     module ? module : MODULES[i].theirs[0], leaf);
    }
    return found;
}

bool naming_is_spare(const Naming *naming, const char *tensor, bool head_too) {
    if (naming->family == FAMILY_TIMM)
        return head_too && (after(tensor, "head") || after(tensor, "attn_pool"));
    if (strncmp(tensor, naming->backbone, strlen(naming->backbone)) == 0)
        tensor += strlen(naming->backbone);
    return after(tensor, "pooler") || after(tensor, "embeddings.mask_token") ||
           after(tensor, "decoder") || (head_too && after(tensor, "classifier"));
}
