#pragma once
#include <sys/types.h>

#define WNOHANG 1
#define WEXITSTATUS(s) (((s) >> 8) & 0xff)
#define WTERMSIG(s) ((s) & 0x7f)
#define WIFEXITED(s) (WTERMSIG(s) == 0)
#define WIFSIGNALED(s) (WTERMSIG(s) != 0)
#define WIFSTOPPED(s) ((void)(s), 0)
#define WSTOPSIG(s) WEXITSTATUS(s)

pid_t waitpid(pid_t pid, int *status, int options);
