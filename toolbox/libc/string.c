/* Copying, filling and comparing. The bulk instructions are slow to start, and most lengths are short. */
#include <stddef.h>
#include <stdint.h>

typedef uint64_t __attribute__((may_alias, aligned(1))) u64;
typedef uint32_t __attribute__((may_alias, aligned(1))) u32;

/* Each short case reads all before it writes, so it may overlap. */
void *memmove(void *target, const void *source, size_t size) {
  char *to = target;
  const char *from = source;
  if (size > 32) return __builtin_memmove(target, source, size);
  if (size > 16) {
    u64 first = *(u64 *)from, second = *(u64 *)(from + 8);
    u64 last = *(u64 *)(from + size - 8), before_last = *(u64 *)(from + size - 16);
    *(u64 *)(to + 8) = second;
    *(u64 *)to = first;
    *(u64 *)(to + size - 8) = last;
    *(u64 *)(to + size - 16) = before_last;
  } else if (size >= 8) {
    u64 first = *(u64 *)from, last = *(u64 *)(from + size - 8);
    *(u64 *)to = first;
    *(u64 *)(to + size - 8) = last;
  } else if (size >= 4) {
    u32 first = *(u32 *)from, last = *(u32 *)(from + size - 4);
    *(u32 *)to = first;
    *(u32 *)(to + size - 4) = last;
  } else if (size) {
    char first = from[0], middle = from[size / 2], last = from[size - 1];
    to[0] = first;
    to[size / 2] = middle;
    to[size - 1] = last;
  }
  return target;
}

void *memcpy(void *restrict target, const void *restrict source, size_t size) __attribute__((alias("memmove")));

void *memset(void *target, int byte, size_t size) {
  char *to = target;
  uint64_t pattern = (unsigned char)byte * 0x0101010101010101;
  if (size > 256) return __builtin_memset(target, byte, size);
  if (size >= 16) {
    char *last = to + size - 16;
    for (; to < last; to += 16) ((u64 *)to)[0] = ((u64 *)to)[1] = pattern;
    ((u64 *)last)[0] = ((u64 *)last)[1] = pattern;
  } else if (size >= 8) {
    *(u64 *)to = *(u64 *)(to + size - 8) = pattern;
  } else if (size >= 4) {
    *(u32 *)to = *(u32 *)(to + size - 4) = pattern;
  } else if (size) {
    to[0] = to[size / 2] = to[size - 1] = byte;
  }
  return target;
}

int memcmp(const void *left, const void *right, size_t size) {
  const unsigned char *a = left, *b = right;
  for (; size >= 8 && *(u64 *)a == *(u64 *)b; size -= 8) {
    a += 8;
    b += 8;
  }
  for (size_t i = 0; i < size; i++) {
    if (a[i] != b[i]) return a[i] - b[i];
  }
  return 0;
}
