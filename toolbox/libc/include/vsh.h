/* What vsh offers beside Linux's system calls. docs/wasi.md describes each. */
#pragma once
#include <stdint.h>
#include <sys/types.h>

enum {
  SYS_vsh_spawn = 1000,
  SYS_vsh_next_signal,
  SYS_vsh_resolve,
  SYS_vsh_relay_certificate,
  SYS_vsh_derive,
  SYS_vsh_next_job,
  SYS_vsh_take_result,
};

enum { VSH_CLOSED = -1, VSH_INHERITED = -2 };
enum { VSH_SEARCH_PATH = 1, VSH_INHERIT_OTHERS = 2, VSH_NEW_GROUP = 4, VSH_NEW_SESSION = 8 };

struct vsh_spawn {
  const char *file;
  char *const *argv, *const *env;
  const char *dir; /* or null for the working folder */
  const int *fds;  /* the child's descriptor i is fds[i] */
  int fd_count;
  int flags;
  pid_t group;              /* with VSH_NEW_GROUP: 0 for its own, as it can join no other */
  uint64_t default_signals; /* those that the child does not ignore, even if its parent does */
};

/* Starts a command of the shell. Returns its process id, or -1. */
pid_t vsh_spawn(const struct vsh_spawn *request);
