/* The way of every system call: those about memory are served here, and handlers of signals run on the way back. */
#define _GNU_SOURCE
#include <errno.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <vsh.h>

#include "port.h"

/* A signal that the host has taken for this thread, and blocked as its action asks. */
struct delivery {
  void *handler;
  unsigned long flags;
  uint64_t mask_before;
};

/* Returns whether each handler that ran wants an interrupted call to be repeated. */
static bool run_handlers(void) {
  bool repeat = true;
  struct delivery delivery;
  for (int signal; (signal = VSH_HOST(SYS_vsh_next_signal, &delivery)) > 0;) {
    if (delivery.flags & SA_SIGINFO) {
      ((void (*)(int, siginfo_t *, void *))delivery.handler)(signal, &(siginfo_t){.si_signo = signal}, &(ucontext_t){0});
    } else {
      ((void (*)(int))delivery.handler)(signal);
    }
    VSH_HOST(SYS_rt_sigprocmask, SIG_SETMASK, &delivery.mask_before, 0, sizeof delivery.mask_before);
    repeat &= !!(delivery.flags & SA_RESTART);
  }
  return repeat;
}

void __vsh_run_interrupt(void) {
  if (__vsh_uninterruptible) return; /* the host will ask again */
  run_handlers();
  VSH_HOST(SYS_sched_yield, 0);
}

static bool is_repeatable(long number) {
  switch (number) {
  case SYS_clock_nanosleep_time64:
  case SYS_ppoll_time64:
  case SYS_pselect6_time64:
  case SYS_rt_sigsuspend:
  case SYS_rt_sigtimedwait_time64:
    return false;
  }
  return true;
}

/* Whether a handler must have run by the time that the call returns. */
static bool may_signal_caller(long number, long result) {
  return result == -EPIPE || number == SYS_kill || number == SYS_tkill || number == SYS_tgkill || number == SYS_rt_sigprocmask;
}

static long call_host(long number, long a, long b, long c, long d, long e, long f) {
  for (;;) {
    long result = __vsh_host(number, a, b, c, d, e, f);
    if (result != -EINTR && !may_signal_caller(number, result)) return result;
    bool repeat = run_handlers();
    if (result != -EINTR || !repeat || !is_repeatable(number)) return result;
  }
}

/* Whether the call is one by which a program sees its files, or waits for another program or tells it something. */
static bool communicates(long number) {
  switch (number) {
  case SYS_read:
  case SYS_readv:
  case SYS_write:
  case SYS_writev:
  case SYS_ppoll_time64:
  case SYS_waitid:
  case SYS_clock_nanosleep_time64:
    return true;
  }
  return false;
}

long __vsh_syscall(long number, long a, long b, long c, long d, long e, long f) {
  enum { PAGE = 4096 };
  switch (number) {
  case SYS_mmap2:
    return __vsh_map(b, c, d, e, (long long)(unsigned long)f * PAGE);
  case SYS_mremap:
    return __vsh_remap((void *)a, b, c);
  case SYS_munmap:
    return __vsh_unmap((void *)a);
  case SYS_msync:
    return __vsh_sync_map((void *)a);
  case SYS_mprotect:
  case SYS_madvise:
  case SYS_membarrier:
    return 0;
  case SYS_exit_group:
  case SYS_execve:
  case SYS_vsh_spawn:
    __vsh_sync_maps(true);
  }
  if (!__vsh_shared_maps || !communicates(number)) return call_host(number, a, b, c, d, e, f);
  __vsh_sync_maps(false);
  long result = call_host(number, a, b, c, d, e, f);
  __vsh_sync_maps(false);
  return result;
}

/* Threads cannot be cancelled, so a call that could be is like any other. */
long __syscall_cp(long number, long a, long b, long c, long d, long e, long f) { return __vsh_syscall(number, a, b, c, d, e, f); }

/* musl names these in each sigaction, for a kernel to return through. */
void __restore(void) {}
void __restore_rt(void) {}
