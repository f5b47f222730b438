/* What the files of this port share. */
#pragma once
#include <stdbool.h>

/* A system call that goes straight to the host. Other threads may run before it returns. */
long __vsh_host(long number, long a, long b, long c, long d, long e, long f);

/* While this is set, no handler runs and no other thread takes over but by __vsh_host. */
extern volatile int __vsh_uninterruptible;

/* Memory maps, which are made of allocated memory. Errors are negative, as from the host. */
long __vsh_map(unsigned long size, int protection, int flags, int fd, long long offset);
long __vsh_remap(void *start, unsigned long size, unsigned long new_size);
long __vsh_unmap(void *start);
long __vsh_sync_map(void *within);

/* Brings shared maps and their files into agreement: all, or those for which that is done often. */
void __vsh_sync_maps(bool all);
extern int __vsh_shared_maps;

#define VSH_HOST(number, ...) VSH_HOST_(number, __VA_ARGS__, 0, 0, 0, 0, 0, 0)
#define VSH_HOST_(number, a, b, c, d, e, f, ...) __vsh_host(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))
