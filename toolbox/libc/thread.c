/* Threads. They share one instance and take turns, changing only within a call of the host. */
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>

#include "port.h"

long __vsh_enter_host(long number, long a, long b, long c, long d, long e, long f);

volatile int __vsh_uninterruptible;
_Thread_local uintptr_t __vsh_thread_pointer;

/* The variables of the running thread. The others keep theirs on their stacks. */
extern char __start_per_thread[], __stop_per_thread[];
#define VARIABLES_SIZE (size_t)(__stop_per_thread - __start_per_thread)
enum { MOST_VARIABLES = 128 };
static char initial_variables[MOST_VARIABLES];

void __vsh_init_threads(void) {
  if (VARIABLES_SIZE > MOST_VARIABLES) __builtin_trap();
  memcpy(initial_variables, __start_per_thread, VARIABLES_SIZE);
}

int __set_thread_area(void *pointer) {
  __vsh_thread_pointer = (uintptr_t)pointer;
  return 0;
}

long __vsh_host(long number, long a, long b, long c, long d, long e, long f) {
  char variables[MOST_VARIABLES];
  __vsh_uninterruptible = 1;
  memcpy(variables, __start_per_thread, VARIABLES_SIZE);
  long result = __vsh_enter_host(number, a, b, c, d, e, f);
  memcpy(__start_per_thread, variables, VARIABLES_SIZE);
  __vsh_uninterruptible = 0;
  return result;
}

struct beginning {
  int (*function)(void *);
  void *argument, *thread_pointer;
};

int __clone(int (*function)(void *), void *stack, int flags, void *argument, ...) {
  struct beginning *beginning = (void *)(((uintptr_t)stack - sizeof *beginning) & -16);
  va_list rest;
  va_start(rest, argument);
  int *id = va_arg(rest, int *);
  *beginning = (struct beginning){function, argument, va_arg(rest, void *)};
  int *cleared_at_exit = va_arg(rest, int *);
  va_end(rest);
  return VSH_HOST(SYS_clone, flags, beginning, id, 0, cleared_at_exit);
}

void __vsh_run_thread(struct beginning *beginning) {
  memcpy(__start_per_thread, initial_variables, VARIABLES_SIZE);
  __vsh_thread_pointer = (uintptr_t)beginning->thread_pointer;
  __vsh_uninterruptible = 0;
  VSH_HOST(SYS_exit, beginning->function(beginning->argument));
}

/* A detached thread stands on the stack that it is to free, so the next one to end frees it. */
_Noreturn void __unmapself(void *stack, size_t size) {
  static void *left_behind; /* the caller holds the lock of the list of threads until it has ended */
  free(left_behind);
  left_behind = stack;
  for (;;) VSH_HOST(SYS_exit, 0);
}
