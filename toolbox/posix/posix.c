/* Gives wasi-libc a working folder, file modes, pipes and children, through vsh's host
 * interface. The __wrap_ functions take the place of libc's by the linker's --wrap. */
#include <errno.h>
#include <fcntl.h>
#include <posix.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
#include <wasi/api.h>
#include <wasi/libc-nocwd.h>

#define HOST(name) __attribute__((import_module("vsh"), import_name(#name))) int host_##name
HOST(access)(int dir, const char *path, size_t size, int mode);
HOST(chdir)(int dir, const char *path, size_t size);
HOST(chmod)(int dir, const char *path, size_t size, int mode);
HOST(create_mode)(int mode);
HOST(dup)(int fd, int to, int *result);
HOST(getcwd)(char *buffer, size_t size);
HOST(getpid)(pid_t *own, pid_t *parent);
HOST(kill)(pid_t pid, int sig);
HOST(lock)(int fd, int mode, int block);
HOST(pipe)(int fds[2]);
HOST(spawn)(const char *file, size_t, const char *argv, size_t, const char *env, size_t, const char *dir, size_t, const int *fds, int count, pid_t *pid);
HOST(umask)(mode_t mask, mode_t *old);
HOST(wait)(pid_t pid, int block, pid_t *ended, int *status);
struct zone { int32_t offset, is_summer; char name[8]; };
HOST(zone)(const char *tz, size_t size, const long long *seconds, struct zone *answer);

extern char **environ;
enum { USER = 1000, LONGEST_PATH = 4096 };

static int outcome(int error) { return error ? (errno = error, -1) : 0; }

/* The host resolves every path, so libc's search through preopened folders is cut short. */
int __wasilibc_find_relpath_alloc(const char *path, const char **prefix, char **relative, size_t *size, int can_realloc) {
  *prefix = "";
  *relative = (char *)path;
  return AT_FDCWD;
}

int chdir(const char *path) { return outcome(host_chdir(AT_FDCWD, path, strlen(path))); }
int fchdir(int fd) { return outcome(host_chdir(fd, NULL, 0)); }

char *getcwd(char *buffer, size_t size) {
  char own[LONGEST_PATH];
  if (!buffer) return getcwd(own, sizeof own) ? strdup(own) : NULL;
  return outcome(host_getcwd(buffer, size)) ? NULL : buffer;
}

static struct timespec to_timespec(__wasi_timestamp_t t) { return (struct timespec){t / 1000000000, t % 1000000000}; }

static int convert_stat(int error, const __wasi_filestat_t *in, struct stat *out) {
  static const mode_t types[] = {S_IFIFO, S_IFBLK, S_IFCHR, S_IFDIR, S_IFREG, S_IFSOCK, S_IFSOCK, S_IFLNK};
  struct { uint16_t type, permissions; uint32_t owner; } padded;
  if (error) return outcome(error);
  memcpy(&padded, &in->filetype, sizeof padded);
  *out = (struct stat){.st_dev = in->dev, .st_ino = in->ino, .st_nlink = in->nlink, .st_size = in->size,
      .st_mode = types[in->filetype] | padded.permissions, .st_uid = padded.owner, .st_gid = padded.owner,
      .st_blksize = 4096, .st_blocks = (in->size + 511) / 512,
      .st_atim = to_timespec(in->atim), .st_mtim = to_timespec(in->mtim), .st_ctim = to_timespec(in->ctim)};
  return 0;
}

int fstat(int fd, struct stat *out) {
  __wasi_filestat_t in;
  return convert_stat(__wasi_fd_filestat_get(fd, &in), &in, out);
}

int __wasilibc_nocwd_fstatat(int dir, const char *path, struct stat *out, int flags) {
  __wasi_filestat_t in;
  return convert_stat(__wasi_path_filestat_get(dir, !(flags & AT_SYMLINK_NOFOLLOW), path, &in), &in, out);
}

static int open_with(int dir, const char *path, int flags, va_list rest) {
  if (flags & O_CREAT) host_create_mode(va_arg(rest, int));
  return __wasilibc_nocwd_openat_nomode(dir, path, flags);
}

int __wrap_openat(int dir, const char *path, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  int fd = open_with(dir, path, flags, rest);
  va_end(rest);
  return fd;
}

int __wrap_open(const char *path, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  int fd = open_with(AT_FDCWD, path, flags, rest);
  va_end(rest);
  return fd;
}

int __wrap_mkdirat(int dir, const char *path, mode_t mode) {
  host_create_mode(mode);
  return __wasilibc_nocwd_mkdirat_nomode(dir, path);
}

int __wrap_mkdir(const char *path, mode_t mode) { return __wrap_mkdirat(AT_FDCWD, path, mode); }

int __wrap_faccessat(int dir, const char *path, int mode, int flags) {
  struct stat info;
  if (flags & AT_SYMLINK_NOFOLLOW && !fstatat(dir, path, &info, AT_SYMLINK_NOFOLLOW) && S_ISLNK(info.st_mode)) return 0;
  return outcome(host_access(dir, path, strlen(path), !!(mode & R_OK) << 2 | !!(mode & W_OK) << 1 | !!(mode & X_OK)));
}

int __wrap_access(const char *path, int mode) { return __wrap_faccessat(AT_FDCWD, path, mode, 0); }

int __wrap_fchmodat(int dir, const char *path, mode_t mode, int flags) {
  struct stat info;
  if (flags & AT_SYMLINK_NOFOLLOW && !fstatat(dir, path, &info, flags) && S_ISLNK(info.st_mode)) return outcome(ENOTSUP);
  return outcome(host_chmod(dir, path, strlen(path), mode));
}

int __wrap_chmod(const char *path, mode_t mode) { return __wrap_fchmodat(AT_FDCWD, path, mode, 0); }
int __wrap_fchmod(int fd, mode_t mode) { return outcome(host_chmod(fd, NULL, 0, mode)); }

mode_t umask(mode_t mask) {
  host_umask(mask, &mask);
  return mask;
}

int flock(int fd, int how) { return outcome(host_lock(fd, how & LOCK_EX ? 2 : how & LOCK_SH ? 1 : 0, !(how & LOCK_NB))); }

int pipe(int fds[2]) { return outcome(host_pipe(fds)); }
int dup(int fd) { return outcome(host_dup(fd, -1, &fd)) ?: fd; }
int dup2(int fd, int to) { return outcome(to < 0 ? EBADF : host_dup(fd, to, &to)) ?: to; }

FILE *tmpfile(void) {
  char name[32];
  snprintf(name, sizeof name, "/tmp/tmp%08x", (unsigned)arc4random());
  int fd = __wrap_open(name, O_RDWR | O_CREAT | O_EXCL, 0600);
  return fd < 0 || unlink(name) ? NULL : fdopen(fd, "w+");
}

uid_t getuid(void) { return USER; }
uid_t geteuid(void) { return USER; }
gid_t getgid(void) { return USER; }
gid_t getegid(void) { return USER; }

pid_t getpid(void) {
  pid_t own, parent;
  host_getpid(&own, &parent);
  return own;
}

pid_t getppid(void) {
  pid_t own, parent;
  host_getpid(&own, &parent);
  return parent;
}

/* A signal to the process itself goes to libc first, which alone knows of its handlers. */
int kill(pid_t pid, int sig) {
  if (pid == getpid() && sig != 0 && sig != SIGKILL && sig != SIGSTOP) {
    void (*handler)(int) = signal(sig, SIG_DFL);
    signal(sig, handler);
    if (handler != SIG_DFL && handler != SIG_ERR) return raise(sig);
  }
  return outcome(host_kill(pid, sig));
}

pid_t waitpid(pid_t pid, int *status, int options) {
  int unwanted;
  return outcome(host_wait(pid, !(options & WNOHANG), &pid, status ?: &unwanted)) ?: pid;
}

/* Returns the strings one after another, each with its NUL. */
static char *joined(char *const list[], size_t *size) {
  *size = 0;
  for (int i = 0; list[i]; i++) *size += strlen(list[i]) + 1;
  char *all = malloc(*size + 1), *end = all;
  for (int i = 0; all && list[i]; i++) end = stpcpy(end, list[i]) + 1;
  return all;
}

pid_t spawn(const char *file, char *const argv[], char *const env[], const char *dir, const int *fds, int count) {
  size_t args_size, env_size;
  char *args = joined(argv, &args_size), *entries = joined(env ?: environ, &env_size);
  pid_t pid = -1;
  int error = !args || !entries ? ENOMEM
      : host_spawn(file, strlen(file), args, args_size, entries, env_size, dir, strlen(dir), fds, count, &pid);
  free(args);
  free(entries);
  return outcome(error) ?: pid;
}

static pid_t spawn_shell(const char *command, const int fds[3]) {
  return spawn("/bin/sh", (char *[]){"sh", "-c", (char *)command, NULL}, NULL, "", fds, 3);
}

static int status_of(pid_t pid) {
  int status;
  return pid < 0 || waitpid(pid, &status, 0) < 0 ? -1 : status;
}

int system(const char *command) { return command ? status_of(spawn_shell(command, (int[]){0, 1, 2})) : 1; }

/* The child of each stream that popen has opened, by descriptor. */
static pid_t piped[1024];

FILE *popen(const char *command, const char *mode) {
  int ends[2], fds[] = {0, 1, 2}, own = *mode == 'w';
  if (pipe(ends)) return NULL;
  fds[!own] = ends[!own];
  pid_t pid = ends[own] < sizeof piped / sizeof *piped ? spawn_shell(command, fds) : outcome(EMFILE);
  close(ends[!own]);
  if (pid < 0) {
    close(ends[own]);
    return NULL;
  }
  piped[ends[own]] = pid;
  return fdopen(ends[own], mode);
}

int pclose(FILE *stream) {
  pid_t pid = piped[fileno(stream)];
  fclose(stream);
  return status_of(pid);
}

static struct zone zone_at(long long seconds) {
  const char *tz = getenv("TZ");
  struct zone zone = {0, 0, "UTC"};
  if (tz && *tz) host_zone(tz, strlen(tz), &seconds, &zone);
  return zone;
}

/* localtime and mktime both ask this. The seconds are those of a wall clock if local is set. */
void __wrap___secs_to_zone(long long seconds, int local, int *is_summer, int *offset, long *other_offset, const char **name) {
  enum { HALF_YEAR = 183 * 86400, NAMES = 32 };
  static char names[NAMES][8]; /* a struct tm keeps a pointer to its name */
  static unsigned count;
  struct zone zone = zone_at(local ? seconds - zone_at(seconds - zone_at(seconds).offset).offset : seconds);
  unsigned i = 0;
  while (i < NAMES && strcmp(names[i], zone.name)) i++;
  *name = i < NAMES ? names[i] : strcpy(names[count++ % NAMES], zone.name);
  *is_summer = zone.is_summer;
  *offset = zone.offset;
  if (other_offset) *other_offset = zone_at(seconds + HALF_YEAR).offset;
}

const char *__wrap___tm_to_tzname(const struct tm *time) { return time->tm_zone ? time->tm_zone : ""; }
