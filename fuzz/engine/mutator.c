/* Most changed bytes only break a text's syntax, which libraries check. So half of the changes put
 * another value in the place of a whole one, and reach the code that judges values. */
#include <ctype.h>
#include <stdbool.h>
#include <string.h>

#include "base/numbers.h"
#include "base/random.h"

size_t LLVMFuzzerMutate(uint8_t *input, size_t size, size_t room);

// clang-format off
static const char *const VALUES[] = {
    "0", "1", "2", "3", "4", "8", "16", "-1", "64", "65", "255", "1024", "16384", "46341", "65535",
    "65536", "100001", "2147483646", "2147483647", "-2147483648", "4294967296",
    "9223372036854775807", "0.5", "1e-300", "1e39", "1e308", "-1e308", "nan", "null", "true",
    "false", "[]", "[1,1]", "{}", "\"\"", ""};
// clang-format on

typedef struct {
    size_t begin, end;
} Span;

static bool is_in_word(uint8_t byte) {
    return isalnum(byte) || byte == '.' || byte == '-' || byte == '_';
}

/* The first number, or word, from a random place on. */
static Span pick(Random *random, const uint8_t *input, size_t size) {
    const bool wants_number = random_below(random, 3) > 0;
    size_t at = random_below(random, size);
    while (at < size && !(wants_number ? isdigit(input[at]) : is_in_word(input[at])))
        at++;
    Span word = {at, at};
    while (word.begin > 0 && is_in_word(input[word.begin - 1]))
        word.begin--;
    while (word.end < size && is_in_word(input[word.end]))
        word.end++;
    return word;
}

size_t LLVMFuzzerCustomMutator(uint8_t *input, size_t size, size_t room, unsigned seed) {
    Random random = random_stream(seed, "mutation", 0, 0);
    if (size == 0 || random_below(&random, 2))
        return LLVMFuzzerMutate(input, size, room);
    const Span old = pick(&random, input, size), other = pick(&random, input, size);
    const char *listed = VALUES[random_below(&random, COUNT_OF(VALUES))];
    const bool copies = random_below(&random, 4) == 0;
    uint8_t value[32];
    const size_t length = MIN(copies ? other.end - other.begin : strlen(listed), sizeof value);
    memcpy(value, copies ? input + other.begin : (const uint8_t *)listed, length);
    const size_t rest = size - old.end;
    if (old.begin + length + rest > room)
        return size;
    memmove(input + old.begin + length, input + old.end, rest);
    memcpy(input + old.begin, value, length);
    return old.begin + length + rest;
}
