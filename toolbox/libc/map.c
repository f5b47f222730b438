/* Memory maps. WebAssembly has no paging, so a map of a file is a copy. A shared one is reconciled
 * with its file at msync, munmap and exit. It is also reconciled around each call that communicates, if it
 * is small, or if its file has no name, which is how programs share memory. */
#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "port.h"

enum { PAGE = 4096 };

struct shared_map {
  struct shared_map *next;
  char *start;
  char *agreed; /* what it held when it last agreed with the file, or null if it is read-only */
  size_t size;
  long long offset;
  int fd;
  bool is_live; /* it is reconciled around each call that communicates */
};

static struct shared_map *maps;
int __vsh_shared_maps;

static long transfer(long call, int fd, char *data, size_t size, long long offset) {
  while (size > 0) {
    long count = VSH_HOST(call, fd, data, size, offset, offset >> 32);
    if (count <= 0) return count;
    data += count;
    size -= count;
    offset += count;
  }
  return 0;
}

/* Writes only the bytes that have changed, as another program may have changed their neighbours. */
static long write_back(struct shared_map *map) {
  if (!map->agreed || !memcmp(map->start, map->agreed, map->size)) return 0;
  for (size_t end = 0; end < map->size; end++) {
    size_t from = end;
    while (end < map->size && map->start[end] != map->agreed[end]) end++;
    long error = transfer(SYS_pwrite64, map->fd, map->start + from, end - from, map->offset + from);
    if (error) return error;
  }
  return 0;
}

static long reconcile(struct shared_map *map) {
  long error = write_back(map) ?: transfer(SYS_pread64, map->fd, map->start, map->size, map->offset);
  if (!error && map->agreed) memcpy(map->agreed, map->start, map->size);
  return error;
}

void __vsh_sync_maps(bool all) {
  for (struct shared_map *map = maps; map; map = map->next) {
    if (all || map->is_live) reconcile(map);
  }
}

static struct shared_map **find(char *within) {
  struct shared_map **link = &maps;
  while (*link && (within < (*link)->start || within >= (*link)->start + (*link)->size)) link = &(*link)->next;
  return link;
}

long __vsh_sync_map(void *within) {
  struct shared_map *map = *find(within);
  return map ? reconcile(map) : 0;
}

static long share(char *start, size_t size, bool writable, int fd, long long offset) {
  enum { OUT_OF_THE_WAY = 256, SMALL = 256 << 10 };
  struct stat file;
  bool is_live = size <= SMALL || (!fstat(fd, &file) && file.st_nlink == 0);
  struct shared_map *map = malloc(sizeof *map + (writable ? size : 0));
  if (!map) return -ENOMEM;
  fd = VSH_HOST(SYS_fcntl64, fd, F_DUPFD_CLOEXEC, OUT_OF_THE_WAY);
  if (fd < 0) {
    free(map);
    return fd;
  }
  *map = (struct shared_map){maps, start, writable ? memcpy(map + 1, start, size) : NULL, size, offset, fd, is_live};
  maps = map;
  __vsh_shared_maps++;
  return 0;
}

static long fill(char *start, size_t size, int protection, int flags, int fd, long long offset) {
  bool writable = protection & PROT_WRITE;
  long mode = VSH_HOST(SYS_fcntl64, fd, F_GETFL);
  if (mode < 0) return mode;
  mode &= O_ACCMODE;
  if (mode == O_WRONLY || (flags & MAP_SHARED && writable && mode != O_RDWR)) return -EACCES;
  long error = transfer(SYS_pread64, fd, start, size, offset);
  if (error) return error == -ESPIPE || error == -EISDIR ? -ENODEV : error;
  return flags & MAP_SHARED ? share(start, size, writable, fd, offset) : 0;
}

long __vsh_map(unsigned long size, int protection, int flags, int fd, long long offset) {
  if (!size || flags & MAP_FIXED) return -EINVAL;
  char *start = aligned_alloc(PAGE, size);
  if (!start) return -ENOMEM;
  /* A thread's stack is first mapped with no access. Only the records at its top must be zero, and the rest costs nothing untouched. */
  size_t untouched = protection == PROT_NONE && size > 4 * PAGE ? size - 4 * PAGE : 0;
  memset(start + untouched, 0, size - untouched);
  long error = flags & MAP_ANONYMOUS ? 0 : fill(start, size, protection, flags, fd, offset);
  if (error) free(start);
  return error ?: (long)start;
}

long __vsh_unmap(void *start) {
  struct shared_map **link = find(start), *map = *link;
  long error = 0;
  if (map) {
    *link = map->next;
    __vsh_shared_maps--;
    error = write_back(map);
    VSH_HOST(SYS_close, map->fd);
    free(map);
  }
  free(start);
  return error;
}

long __vsh_remap(void *start, unsigned long size, unsigned long new_size) {
  struct shared_map *map = *find(start);
  long moved = map ? __vsh_map(new_size, map->agreed ? PROT_WRITE : PROT_READ, MAP_SHARED, map->fd, map->offset)
                   : __vsh_map(new_size, PROT_WRITE, MAP_ANONYMOUS, -1, 0);
  if ((unsigned long)moved > -4096UL) return moved;
  size = size < new_size ? size : new_size;
  memcpy((void *)moved, start, size);
  if (map) map->size = size; /* or it would write past the end of a file that has shrunk */
  __vsh_unmap(start);
  return moved;
}
