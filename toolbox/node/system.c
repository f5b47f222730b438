/* JavaScript calls C's libraries directly, as native.c.NAME. The sandbox is around the whole program, so nothing here guards it.
 * An argument is a number, a string, or a buffer or view for its address; null and undefined are 0. */
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <brotli/decode.h>
#include <brotli/encode.h>
#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <netdb.h>
#include <poll.h>
#include <pwd.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <termios.h>
#include <time.h>
#include <unistd.h>
#include <vsh.h>
#include <zlib.h>

#include "node.h"
#include "openssl.h"

static double milliseconds(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

/* Stores a file's facts in the order of Node's Stats. */
static int describe(int fd, const char *path, int flags, double *out) {
  struct stat s;
  if (fstatat(fd, path, &s, flags)) return -1;
  double facts[] = {s.st_dev, s.st_mode, s.st_nlink, s.st_uid, s.st_gid, s.st_rdev, s.st_blksize, s.st_ino, s.st_size, s.st_blocks,
                    s.st_atim.tv_sec, s.st_atim.tv_nsec, s.st_mtim.tv_sec, s.st_mtim.tv_nsec, s.st_ctim.tv_sec, s.st_ctim.tv_nsec,
                    s.st_ctim.tv_sec, s.st_ctim.tv_nsec};
  memcpy(out, facts, sizeof facts);
  return 0;
}

static char **environment(void) { return environ; }
static int list_folder(int fd, void *out, size_t size) { return syscall(SYS_getdents64, fd, out, size); }
static int relay_certificate(char *out, size_t size) { return syscall(SYS_vsh_relay_certificate, out, size); }

/* Each has its kind and its number of arguments. A SYSTEM function returns a negative errno if it fails. */
#define FUNCTIONS(SYSTEM, VALUE, VOID) \
  SYSTEM(access, 2) SYSTEM(chdir, 1) SYSTEM(chmod, 2) SYSTEM(close, 1) SYSTEM(describe, 4) SYSTEM(fchmod, 2) SYSTEM(fchown, 3) \
  SYSTEM(fchownat, 5) SYSTEM(fcntl, 3) SYSTEM(fstatfs, 2) SYSTEM(fsync, 1) SYSTEM(ftruncate, 2) SYSTEM(futimens, 2) SYSTEM(link, 2) \
  SYSTEM(list_folder, 3) SYSTEM(mkdir, 2) SYSTEM(open, 3) SYSTEM(pipe2, 2) SYSTEM(poll, 3) SYSTEM(pread, 4) SYSTEM(pwrite, 4) \
  SYSTEM(read, 3) SYSTEM(readlink, 3) SYSTEM(rename, 2) SYSTEM(rmdir, 1) SYSTEM(statfs, 2) SYSTEM(symlink, 2) SYSTEM(unlink, 1) \
  SYSTEM(utimensat, 4) SYSTEM(write, 3) VALUE(getcwd, 2) VALUE(mkdtemp, 1) VALUE(realpath, 2) VALUE(umask, 1) \
  \
  SYSTEM(accept4, 4) SYSTEM(bind, 3) SYSTEM(connect, 3) SYSTEM(getpeername, 3) SYSTEM(getsockname, 3) SYSTEM(listen, 2) \
  SYSTEM(recvfrom, 6) SYSTEM(relay_certificate, 2) SYSTEM(sendto, 6) SYSTEM(setsockopt, 5) SYSTEM(shutdown, 2) SYSTEM(socket, 3) \
  SYSTEM(socketpair, 4) VALUE(getaddrinfo, 4) VOID(freeaddrinfo, 1) VALUE(getnameinfo, 7) VALUE(inet_ntop, 4) VALUE(inet_pton, 3) \
  \
  SYSTEM(execve, 3) SYSTEM(getpriority, 2) SYSTEM(kill, 2) SYSTEM(setgid, 1) SYSTEM(setpriority, 3) \
  SYSTEM(setuid, 1) SYSTEM(vsh_spawn, 1) SYSTEM(waitpid, 3) VALUE(environment, 0) VALUE(getgid, 0) VALUE(getpid, 0) VALUE(getppid, 0) \
  VALUE(getpwuid, 1) VALUE(getuid, 0) VALUE(signal, 2) VOID(_Exit, 1) VOID(abort, 0) \
  \
  SYSTEM(getrandom, 3) SYSTEM(ioctl, 3) SYSTEM(sysinfo, 1) SYSTEM(tcgetattr, 2) SYSTEM(tcsetattr, 3) SYSTEM(uname, 1) SYSTEM(usleep, 1) \
  VALUE(isatty, 1) VALUE(localtime_r, 2) VALUE(setenv, 3) VALUE(sysconf, 1) VALUE(unsetenv, 1) \
  \
  SYSTEM(iconv, 5) VALUE(iconv_open, 2) VALUE(calloc, 2) VOID(free, 1) VALUE(memcmp, 3) VALUE(memmem, 4) VALUE(strlen, 1) \
  \
  VALUE(crc32, 3) VALUE(deflate, 2) VALUE(deflateEnd, 1) VALUE(deflateParams, 3) VALUE(deflateReset, 1) VALUE(deflateSetDictionary, 3) \
  VALUE(inflate, 2) VALUE(inflateEnd, 1) VALUE(inflateInit2, 2) VALUE(inflateReset, 1) VALUE(inflateSetDictionary, 3) \
  VALUE(deflateInit2, 6) \
  \
  VALUE(BrotliDecoderCreateInstance, 3) VALUE(BrotliDecoderDecompressStream, 6) VOID(BrotliDecoderDestroyInstance, 1) \
  VALUE(BrotliDecoderErrorString, 1) VALUE(BrotliDecoderGetErrorCode, 1) VALUE(BrotliDecoderSetParameter, 3) \
  VALUE(BrotliEncoderCompressStream, 7) VALUE(BrotliEncoderCreateInstance, 3) VOID(BrotliEncoderDestroyInstance, 1) \
  VALUE(BrotliEncoderSetParameter, 3) \
  \
  OPENSSL_FUNCTIONS(VALUE, VOID)

/* The variable part of an argument list is read as 32 bits. */
#define open(path, flags, mode) open(path, flags, (int)mode)
#define fcntl(fd, command, argument) fcntl(fd, command, (int)argument)
#define ioctl(fd, request, argument) ioctl(fd, request, (int)argument)

#define ARGUMENTS_0
#define ARGUMENTS_1 a[0]
#define ARGUMENTS_2 ARGUMENTS_1, a[1]
#define ARGUMENTS_3 ARGUMENTS_2, a[2]
#define ARGUMENTS_4 ARGUMENTS_3, a[3]
#define ARGUMENTS_5 ARGUMENTS_4, a[4]
#define ARGUMENTS_6 ARGUMENTS_5, a[5]
#define ARGUMENTS_7 ARGUMENTS_6, a[6]
#define ARGUMENTS_8 ARGUMENTS_7, a[7]
#define ARGUMENTS_9 ARGUMENTS_8, a[8]
#define ARGUMENTS_10 ARGUMENTS_9, a[9]
enum { MOST_ARGUMENTS = 10 };

static int or_errno(int result) { return result == -1 ? -errno : result; }

#define APPLY(name, ...) name(__VA_ARGS__)
#define CALL_VALUE(name, count) static int call_##name(int64_t *a) { return (intptr_t)APPLY(name, ARGUMENTS_##count); }
#define CALL_VOID(name, count) static int call_##name(int64_t *a) { APPLY(name, ARGUMENTS_##count); return 0; }
#define CALL_SYSTEM(name, count) static int call_##name(int64_t *a) { return or_errno(APPLY(name, ARGUMENTS_##count)); }
FUNCTIONS(CALL_SYSTEM, CALL_VALUE, CALL_VOID)

#define ENTRY(name, count) {#name, count, call_##name},
static const struct function {
  const char *name;
  int count;
  int (*call)(int64_t *);
} functions[] = {FUNCTIONS(ENTRY, ENTRY, ENTRY)};

static bool convert(JSContext *ctx, JSValueConst value, int64_t *number) {
  *number = 0;
  if (JS_IsString(value)) return (*number = (uintptr_t)JS_ToCString(ctx, value));
  if (JS_IsUndefined(value) || JS_IsNull(value)) return true;
  if (!JS_IsObject(value)) return !JS_ToInt64Ext(ctx, number, value);
  *number = (uintptr_t)bytes_of(value).data;
  if (!*number) JS_ThrowTypeError(ctx, "a buffer was expected");
  return *number;
}

static JSValue call_function(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv, int index) {
  const struct function *function = &functions[index];
  int64_t arguments[MOST_ARGUMENTS];
  int converted = 0;
  while (converted < function->count && convert(ctx, argv[converted], &arguments[converted])) converted++;
  JSValue result = converted == function->count ? JS_NewInt32(ctx, function->call(arguments)) : JS_EXCEPTION;
  while (converted--) {
    if (JS_IsString(argv[converted])) JS_FreeCString(ctx, (char *)(uintptr_t)arguments[converted]);
  }
  return result;
}

/* memoryAt(address, size) returns an ArrayBuffer that does not own its content. */
NATIVE(memory_at) { return JS_NewArrayBuffer(ctx, (uint8_t *)number_of(ctx, argv[0]), number_of(ctx, argv[1]), 0, NULL, NULL, false); }

NATIVE(string_at) {
  const char *text = (const char *)number_of(ctx, argv[0]);
  return text ? JS_NewString(ctx, text) : JS_UNDEFINED;
}

NATIVE(address_of) { return JS_NewUint32(ctx, (uintptr_t)bytes_of(argv[0]).data); }
NATIVE(last_error) { return JS_NewInt32(ctx, -errno); }
NATIVE(clock_time) { return JS_NewFloat64(ctx, milliseconds(number_of(ctx, argv[0]))); }

void add_system(JSContext *ctx, JSValueConst native) {
  JSValue library = JS_NewObjectProto(ctx, JS_NULL);
  for (size_t i = 0; i < sizeof functions / sizeof *functions; i++) {
    JSValue function = JS_NewCFunctionMagic(ctx, call_function, functions[i].name, functions[i].count, JS_CFUNC_generic_magic, i);
    JS_SetPropertyStr(ctx, library, functions[i].name, function);
  }
  JS_SetPropertyStr(ctx, native, "c", library);
  static const JSCFunctionListEntry helpers[] = {
      JS_CFUNC_DEF("memoryAt", 2, memory_at),
      JS_CFUNC_DEF("stringAt", 1, string_at),
      JS_CFUNC_DEF("addressOf", 1, address_of),
      JS_CFUNC_DEF("lastError", 0, last_error),
      JS_CFUNC_DEF("clock", 1, clock_time),
  };
  ADD_FUNCTIONS(ctx, native, helpers);
}
