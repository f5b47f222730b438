/* What Perl's own files call in spawn.c. */
#pragma once

struct sv;

/* These are Perl's names for `system` where there is no fork. They return a status as waitpid gives it, or -1. */
int do_spawn(char *command);
int do_aspawn(struct sv *program, void **before_first, void **last);

/* As execvp and dup2(1, 2), unless a child is being started. Then they act on that, and the first sets errno to 0 if it has. */
void exec_or_spawn(const char *file, char *const *argv);
int join_stderr_to_stdout(void);
