/* Appended to pyconfig.h: what posix.c adds to the C library that configure saw. */
#include <posix.h>

#define F_DUPFD 0 /* os.dup2 is left out without it */
#define HAVE_CHMOD 1
#define HAVE_DUP 1
#define HAVE_DUP2 1
#define HAVE_FCHDIR 1
#define HAVE_FCHMOD 1
#define HAVE_FCHMODAT 1
#define HAVE_FDOPENDIR 1
#define HAVE_GETEGID 1
#define HAVE_GETEUID 1
#define HAVE_GETGID 1
#define HAVE_GETPPID 1
#define HAVE_GETUID 1
#define HAVE_KILL 1
#define HAVE_PIPE 1
#define HAVE_SYSTEM 1
#define HAVE_SYS_WAIT_H 1
#define HAVE_UMASK 1
#define HAVE_WAITPID 1
