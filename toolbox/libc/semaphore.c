/* Named semaphores. Processes share no memory, so each is a FIFO that holds a byte for each unit.
 * It keeps its value only while it is open somewhere. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <semaphore.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* Places in a sem_t. In the second, musl's own semaphores have 0 or 128. */
enum { DESCRIPTOR = 0, KIND = 2, NAMED = -1 };

static bool is_named(sem_t *semaphore) { return semaphore->__val[KIND] == NAMED; }

static char *path_of(const char *name, char path[PATH_MAX]) {
  snprintf(path, PATH_MAX, "/tmp/.sem.%s", name + (*name == '/'));
  return path;
}

sem_t *sem_open(const char *name, int flags, ...) {
  char path[PATH_MAX];
  unsigned value = 0;
  path_of(name, path);
  if (flags & O_CREAT) {
    va_list rest;
    va_start(rest, flags);
    mode_t mode = va_arg(rest, mode_t);
    value = va_arg(rest, unsigned);
    va_end(rest);
    if (value > SEM_VALUE_MAX) {
      errno = EINVAL;
      return SEM_FAILED;
    }
    if (mkfifo(path, mode)) {
      if (errno != EEXIST || flags & O_EXCL) return SEM_FAILED;
      value = 0;
    }
  }
  sem_t *semaphore = calloc(1, sizeof *semaphore + value); /* with the bytes to be written */
  int fd = semaphore ? open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC) : -1;
  if (fd < 0) {
    free(semaphore);
    return SEM_FAILED;
  }
  write(fd, semaphore + 1, value);
  semaphore->__val[DESCRIPTOR] = fd;
  semaphore->__val[KIND] = NAMED;
  return semaphore;
}

int sem_close(sem_t *semaphore) {
  int result = close(semaphore->__val[DESCRIPTOR]);
  free(semaphore);
  return result;
}

int sem_unlink(const char *name) { return unlink(path_of(name, (char[PATH_MAX]){0})); }

int __real_sem_post(sem_t *semaphore);
int __real_sem_trywait(sem_t *semaphore);
int __real_sem_timedwait(sem_t *semaphore, const struct timespec *deadline);
int __real_sem_getvalue(sem_t *semaphore, int *value);

int __wrap_sem_post(sem_t *semaphore) {
  if (!is_named(semaphore)) return __real_sem_post(semaphore);
  return write(semaphore->__val[DESCRIPTOR], "", 1) < 0 ? -1 : 0;
}

int __wrap_sem_trywait(sem_t *semaphore) {
  if (!is_named(semaphore)) return __real_sem_trywait(semaphore);
  return read(semaphore->__val[DESCRIPTOR], &(char){0}, 1) < 0 ? -1 : 0;
}

int __wrap_sem_getvalue(sem_t *semaphore, int *value) {
  if (!is_named(semaphore)) return __real_sem_getvalue(semaphore, value);
  return ioctl(semaphore->__val[DESCRIPTOR], FIONREAD, value);
}

static int milliseconds_until(const struct timespec *deadline) {
  struct timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  long long left = (deadline->tv_sec - now.tv_sec) * 1000 + (deadline->tv_nsec - now.tv_nsec + 999999) / 1000000;
  return left < 0 ? 0 : left > INT_MAX ? INT_MAX : left;
}

/* sem_wait comes here too, with no deadline. */
int __wrap_sem_timedwait(sem_t *semaphore, const struct timespec *deadline) {
  if (!is_named(semaphore)) return __real_sem_timedwait(semaphore, deadline);
  while (__wrap_sem_trywait(semaphore)) {
    if (errno != EAGAIN) return -1;
    int timeout = deadline ? milliseconds_until(deadline) : -1;
    if (timeout == 0) {
      errno = ETIMEDOUT;
      return -1;
    }
    if (poll(&(struct pollfd){semaphore->__val[DESCRIPTOR], POLLIN}, 1, timeout) < 0) return -1;
  }
  return 0;
}
