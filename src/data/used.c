#include "data/used.h"

#include <inttypes.h>
#include <string.h>

HashText hash_text(uint64_t hash) {
    HashText digits;
    snprintf(digits.text, sizeof digits.text, "%0*" PRIx64, HASH_DIGITS, hash);
    return digits;
}

bool used_at_all(const json_t *used, uint64_t hash) {
    return json_object_get(used, hash_text(hash).text) != NULL;
}

bool used_for_training(const json_t *used, uint64_t hash) {
    return strcmp(json_text_at(used, hash_text(hash).text, ""), "train") == 0;
}

int used_leave_out(const json_t *used, Samples *samples) {
    const int total = samples->count;
    samples->count = 0;
    for (int i = 0; i < total; i++) {
        if (used_at_all(used, samples->items[i].hash))
            image_free(&samples->items[i].kept);
        else
            samples->items[samples->count++] = samples->items[i];
    }
    return total - samples->count;
}
