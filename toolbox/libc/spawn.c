/* Starting children. A running module cannot be copied, so there is no fork, and the host starts them. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>
#include <vsh.h>

#include <process/fdop.h>

enum { MOST_DESCRIPTORS = 1024 };

pid_t vsh_spawn(const struct vsh_spawn *request) { return syscall(SYS_vsh_spawn, request); }

/* The child's descriptors, as far as the actions have been followed. */
struct plan {
  int fds[MOST_DESCRIPTORS];
  int opened[MOST_DESCRIPTORS]; /* by the parent, for the child */
  int opened_count;
  struct vsh_spawn request;
};

static int follow(struct plan *plan, const struct fdop *action) {
  if (action->cmd == FDOP_CHDIR) {
    plan->request.dir = action->path;
    return 0;
  }
  if (action->cmd == FDOP_FCHDIR) return ENOTSUP;
  if (action->fd >= MOST_DESCRIPTORS || plan->opened_count == MOST_DESCRIPTORS) return EBADF;
  int count = plan->request.fd_count, source = VSH_CLOSED;
  if (action->cmd == FDOP_DUP2) {
    bool planned = action->srcfd < count && plan->fds[action->srcfd] != VSH_INHERITED;
    source = planned ? plan->fds[action->srcfd] : action->srcfd;
    if (source == VSH_CLOSED) return EBADF;
  } else if (action->cmd == FDOP_OPEN) {
    source = open(action->path, action->oflag | O_CLOEXEC, action->mode);
    if (source < 0) return errno;
    plan->opened[plan->opened_count++] = source;
  }
  while (count <= action->fd) plan->fds[count++] = VSH_INHERITED;
  plan->request.fd_count = count;
  plan->fds[action->fd] = source;
  return 0;
}

static void take_attributes(struct vsh_spawn *request, const posix_spawnattr_t *attributes) {
  if (attributes->__flags & POSIX_SPAWN_SETSIGDEF) {
    memcpy(&request->default_signals, &attributes->__def, sizeof request->default_signals);
  }
  if (attributes->__flags & POSIX_SPAWN_SETSID) request->flags |= VSH_NEW_SESSION;
  if (attributes->__flags & POSIX_SPAWN_SETPGROUP) request->flags |= VSH_NEW_GROUP;
  if (attributes->__flags & POSIX_SPAWN_SETPGROUP) request->group = attributes->__pgrp;
  if (attributes->__fn) request->flags |= VSH_SEARCH_PATH; /* as posix_spawnp asks */
}

int posix_spawn(pid_t *restrict result, const char *restrict file, const posix_spawn_file_actions_t *actions,
                const posix_spawnattr_t *restrict attributes, char *const argv[restrict], char *const env[restrict]) {
  struct plan plan;
  plan.opened_count = 0;
  plan.request = (struct vsh_spawn){file, argv, env, .fds = plan.fds, .flags = VSH_INHERIT_OTHERS};
  if (attributes) take_attributes(&plan.request, attributes);

  const struct fdop *action = actions ? actions->__actions : NULL;
  while (action && action->next) action = action->next; /* the list starts with the last */
  int error = 0;
  for (; action && !error; action = action->prev) error = follow(&plan, action);

  pid_t pid = error ? -1 : vsh_spawn(&plan.request);
  if (!error && pid < 0) error = errno;
  while (plan.opened_count) close(plan.opened[--plan.opened_count]);
  if (!error && result) *result = pid;
  return error;
}
