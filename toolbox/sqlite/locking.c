/* SQLite's default VFS on WASI locks a database by making a folder beside it. That fails in a
 * read-only workspace, outlives a killed process and rules out WAL. This one uses flock. */
#include <fcntl.h>
#include <sqlite3.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

/* What is kept for a database, after the base VFS's own part of the file. */
struct locks {
  sqlite3_io_methods methods;
  const sqlite3_io_methods *base;
  int fd, level, region_count;
  void **regions; /* the WAL index, which needs no sharing while the lock is exclusive */
};

static sqlite3_vfs *base, vfs;

static struct locks *locks_of(sqlite3_file *file) { return (struct locks *)file->pMethods; }

static int set_lock(sqlite3_file *file, int level) {
  struct locks *l = locks_of(file);
  int how = l->region_count || level > SQLITE_LOCK_SHARED ? LOCK_EX : level ? LOCK_SH : LOCK_UN;
  if (flock(l->fd, how | LOCK_NB)) return SQLITE_BUSY;
  l->level = level;
  return SQLITE_OK;
}

static int lock(sqlite3_file *file, int level) { return level > locks_of(file)->level ? set_lock(file, level) : SQLITE_OK; }
static int unlock(sqlite3_file *file, int level) { return level < locks_of(file)->level ? set_lock(file, level) : SQLITE_OK; }

/* The caller holds a shared lock at least, which no other writer can be beside. */
static int check_reserved(sqlite3_file *file, int *reserved) {
  *reserved = locks_of(file)->level > SQLITE_LOCK_SHARED;
  return SQLITE_OK;
}

static int map_index(sqlite3_file *file, int region, int size, int extend, void volatile **out) {
  struct locks *l = locks_of(file);
  if (!l->region_count && flock(l->fd, LOCK_EX | LOCK_NB)) return SQLITE_BUSY;
  for (; l->region_count <= region; l->region_count++) {
    void **regions = realloc(l->regions, (l->region_count + 1) * sizeof *regions);
    if (!regions || !((l->regions = regions)[l->region_count] = calloc(1, size))) return SQLITE_NOMEM;
  }
  *out = l->regions[region];
  return SQLITE_OK;
}

static int unmap_index(sqlite3_file *file, int delete) {
  struct locks *l = locks_of(file);
  while (l->region_count) free(l->regions[--l->region_count]);
  free(l->regions);
  l->regions = NULL;
  return set_lock(file, l->level);
}

static int lock_index(sqlite3_file *file, int offset, int count, int flags) { return SQLITE_OK; }
static void barrier(sqlite3_file *file) {}

static int close_file(sqlite3_file *file) {
  close(locks_of(file)->fd);
  return (file->pMethods = locks_of(file)->base)->xClose(file);
}

static int open_file(sqlite3_vfs *self, const char *name, sqlite3_file *file, int flags, int *granted) {
  int result = base->xOpen(base, name, file, flags, granted);
  if (result != SQLITE_OK || !name || !(flags & SQLITE_OPEN_MAIN_DB)) return result;
  struct locks *l = (struct locks *)((char *)file + base->szOsFile);
  *l = (struct locks){.methods = *file->pMethods, .base = file->pMethods, .fd = open(name, O_RDONLY)};
  l->methods.iVersion = 2;
  l->methods.xClose = close_file;
  l->methods.xLock = lock;
  l->methods.xUnlock = unlock;
  l->methods.xCheckReservedLock = check_reserved;
  l->methods.xShmMap = map_index;
  l->methods.xShmLock = lock_index;
  l->methods.xShmBarrier = barrier;
  l->methods.xShmUnmap = unmap_index;
  file->pMethods = &l->methods;
  return l->fd < 0 ? SQLITE_CANTOPEN : SQLITE_OK;
}

/* SQLite calls this as it starts, being built with SQLITE_EXTRA_INIT. */
int register_locking(const char *unused) {
  if (!base) {
    vfs = *(base = sqlite3_vfs_find("unix-none"));
    vfs.zName = "flock";
    vfs.szOsFile += sizeof(struct locks);
    vfs.xOpen = open_file;
  }
  return sqlite3_vfs_register(&vfs, 1);
}
