/* malloc, which is Doug Lea's. musl's own is slower, and counts on paging. */
#include <errno.h>
#include <stdint.h>
#include <stdlib.h>

#include "port.h"

enum { WASM_PAGE = 64 << 10 };

/* The heap's end is kept here, as memory may be larger: the host can put an instance back to an earlier state. */
static void *more_memory(intptr_t size) {
  extern char __heap_base;
  static uint64_t end;
  if (!end) end = ((uintptr_t)&__heap_base + WASM_PAGE - 1) & -WASM_PAGE;
  int64_t missing_pages = (int64_t)((end + size) / WASM_PAGE) - __builtin_wasm_memory_size(0);
  if (missing_pages > 0 && __builtin_wasm_memory_grow(0, missing_pages) == SIZE_MAX) return (void *)-1;
  end += size;
  return (void *)(uintptr_t)(end - size);
}

#define __wasilibc_unmodified_upstream 1
#define DEFAULT_GRANULARITY (16 * WASM_PAGE)
#define DLMALLOC_EXPORT static inline
#define HAVE_MMAP 0
#define MALLOC_ALIGNMENT 16
#define MORECORE more_memory
#define MORECORE_CANNOT_TRIM
#define NO_MALLINFO 1
#define NO_MALLOC_STATS 1
#define USE_DL_PREFIX
#define LACKS_TIME_H
#define malloc_getpagesize WASM_PAGE
#include <dlmalloc/src/malloc.c>

/* The allocator makes no system call, so this is all the locking that it needs. */
#define UNINTERRUPTED(call) ({ __vsh_uninterruptible = 1; __auto_type result = call; __vsh_uninterruptible = 0; result; })

void *malloc(size_t size) { return UNINTERRUPTED(dlmalloc(size)); }
void *calloc(size_t count, size_t size) { return UNINTERRUPTED(dlcalloc(count, size)); }
void *realloc(void *old, size_t size) { return UNINTERRUPTED(dlrealloc(old, size)); }
void *aligned_alloc(size_t alignment, size_t size) { return UNINTERRUPTED(dlmemalign(alignment, size)); }
void free(void *block) { UNINTERRUPTED((dlfree(block), 0)); }
size_t malloc_usable_size(void *block) { return dlmalloc_usable_size(block); }

/* The names that musl calls them by. */
void *__libc_malloc(size_t size) __attribute__((alias("malloc")));
void *__libc_calloc(size_t count, size_t size) __attribute__((alias("calloc")));
void *__libc_realloc(void *old, size_t size) __attribute__((alias("realloc")));
void __libc_free(void *block) __attribute__((alias("free")));
