/* The POSIX calls that wasi-libc lacks and posix.c supplies through vsh's host interface. */
#pragma once
#include <signal.h>
#include <stdio.h>
#include <sys/types.h>
#include <sys/wait.h>

int pipe(int fds[2]);
int dup(int fd);
int dup2(int fd, int to);
int fchdir(int fd);
int kill(pid_t pid, int sig);
pid_t getppid(void);
mode_t umask(mode_t mask);
uid_t getuid(void);
uid_t geteuid(void);
gid_t getgid(void);
gid_t getegid(void);
FILE *popen(const char *command, const char *mode);
int pclose(FILE *stream);
FILE *tmpfile(void);

/* Starts a command and returns its process id, or -1. A file without a slash is looked for in
 * PATH, and an empty dir is the working folder. The child's descriptor i is fds[i], or closed for -1. */
pid_t spawn(const char *file, char *const argv[], char *const env[], const char *dir, const int *fds, int count);
