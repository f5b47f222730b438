/* Perl's ways to start a command, without fork. Its own code for exec takes the command apart, and ends up in exec_or_spawn. */
#define PERL_CORE
#include <EXTERN.h>
#include <perl.h>
#include <XSUB.h>

#include <spawn.h>

#include "port.h"

/* One string, or else a list of words with the program to run if that is not the first. */
struct command {
  const char *line;
  SV *program;
  SV **before_first, **last;
};

struct child {
  int pipe_end, pipe_target; /* the first is -1 for none */
  bool stderr_to_stdout;
  pid_t pid;
};

static struct child *starting;

int join_stderr_to_stdout(void) {
  if (!starting) return dup2(STDOUT_FILENO, STDERR_FILENO);
  starting->stderr_to_stdout = true;
  return 0;
}

void exec_or_spawn(const char *file, char *const *argv) {
  if (!starting) {
    execvp(file, argv);
    return;
  }
  posix_spawn_file_actions_t actions;
  int error = posix_spawn_file_actions_init(&actions);
  if (!error && starting->pipe_end >= 0) error = posix_spawn_file_actions_adddup2(&actions, starting->pipe_end, starting->pipe_target);
  if (!error && starting->stderr_to_stdout) error = posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  if (!error) error = posix_spawnp(&starting->pid, file, &actions, NULL, argv, environ);
  posix_spawn_file_actions_destroy(&actions);
  errno = error;
}

/* Returns the child's id, or -1. */
static pid_t start(struct command command, int pipe_end, int pipe_target) {
  struct child child = {.pipe_end = pipe_end, .pipe_target = pipe_target, .pid = -1};
  int errno_before = errno;
  ENTER;
  SAVEVPTR(starting); /* a warning can be fatal */
  starting = &child;
  errno = ENOENT; /* for a command without a word */
  if (command.line) do_exec3(command.line, 0, 0);
  else do_aexec5(command.program, command.before_first, command.last, 0, 0);
  LEAVE;
  if (child.pid > 0) errno = errno_before;
  return child.pid;
}

/* As in C's system, the child alone takes an interrupt, and no handler can take its status away. */
static int run(struct command command) {
  pid_t pid = start(command, -1, 0);
  if (pid < 0) return -1;

  sigset_t child_ended, mask;
  sigemptyset(&child_ended);
  sigaddset(&child_ended, SIGCHLD);
  sigprocmask(SIG_BLOCK, &child_ended, &mask);
  Sigsave_t on_interrupt, on_quit;
  rsignal_save(SIGINT, (Sighandler_t)SIG_IGN, &on_interrupt);
  rsignal_save(SIGQUIT, (Sighandler_t)SIG_IGN, &on_quit);

  int status, result;
  do result = wait4pid(pid, &status, 0);
  while (result < 0 && errno == EINTR);

  sigprocmask(SIG_SETMASK, &mask, NULL);
  rsignal_restore(SIGINT, &on_interrupt);
  rsignal_restore(SIGQUIT, &on_quit);
  return result < 0 ? -1 : status;
}

int do_spawn(char *line) { return run((struct command){.line = line}); }

int do_aspawn(SV *program, void **before_first, void **last) {
  return run((struct command){.program = program, .before_first = (SV **)before_first, .last = (SV **)last});
}

static PerlIO *open_pipe(struct command command, const char *mode) {
  PERL_FLUSHALL_FOR_CHILD;
  if (TAINTING_get) {
    taint_env();
    taint_proper("Insecure %s%s", "EXEC");
  }
  int ends[2];
  if (PerlProc_pipe_cloexec(ends) < 0) return NULL;
  bool writes = *mode == 'w';
  int own = ends[writes], other = ends[!writes];
  pid_t pid = start(command, other, writes ? STDIN_FILENO : STDOUT_FILENO);
  int error = errno;
  close(other);
  if (pid < 0) {
    close(own);
    errno = error;
    return NULL;
  }
  sv_setiv(*av_fetch(PL_fdpid, own, TRUE), pid); /* for my_pclose */
  PL_forkprocess = pid;
  return PerlIO_fdopen(own, mode);
}

PerlIO *Perl_my_popen(const char *line, const char *mode) {
  if (strEQ(line, "-")) my_fork();
  return open_pipe((struct command){.line = line}, mode);
}

PerlIO *Perl_my_popen_list(const char *mode, int count, SV **words) {
  return open_pipe((struct command){.before_first = words - 1, .last = words - 1 + count}, mode);
}

/* A script seldom checks for fork's failure, and would then go on as the child alone. So it dies. */
Pid_t Perl_my_fork(void) {
  fork(); /* the shell reports it as unsupported */
  Perl_croak("fork is not available in vsh; system, backticks, open with a pipe and IPC::Open3 start commands");
}

/* Internals::spawn(LIST) is system without the waiting, for IPC::Open3 and IO::Pipe. It returns the child's id, or -1. */
XS_EXTERNAL(spawn_without_waiting) {
  dXSARGS;
  struct command command = {.before_first = MARK, .last = SP};
  if (items == 1) command.line = SvPV_nolen(ST(0));
  PERL_FLUSHALL_FOR_CHILD;
  XSRETURN_IV(start(command, -1, 0));
}
