/* Found as <endian.h> on Apple's systems. */
#include <libkern/OSByteOrder.h>
#include <machine/endian.h>

#define htole32 OSSwapHostToLittleInt32
