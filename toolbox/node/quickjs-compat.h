/* Lets QuickJS's library build. The calls that vsh has no way to make fail with ENOSYS. */
#include <errno.h>
#include <malloc.h>
#include <posix.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

extern char **environ;
#define sighandler_t qjs_sighandler_t
typedef void (*sighandler_t)(int);

struct termios { unsigned c_iflag, c_oflag, c_cflag, c_lflag; unsigned char c_cc[2]; };
struct winsize { unsigned short ws_row, ws_col; };
enum { VMIN, VTIME, IGNBRK, BRKINT, PARMRK, ISTRIP, INLCR, IGNCR, ICRNL, IXON, OPOST, ECHO, ECHONL, ICANON, IEXTEN,
  CSIZE, PARENB, CS8, TCSANOW, TIOCGWINSZ };

#define UNAVAILABLE (errno = ENOSYS, -1)
#define tcgetattr(...) UNAVAILABLE
#define tcsetattr(...) UNAVAILABLE
#define fork() UNAVAILABLE
#define execve(...) UNAVAILABLE
#define setuid(...) UNAVAILABLE
#define setgid(...) UNAVAILABLE
