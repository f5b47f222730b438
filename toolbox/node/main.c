/* One program for qjs and node. As node it gives lib/main.js the calls that JavaScript cannot
 * make itself. A call into the system returns a negative errno if it fails. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#include <vsh.h>

#include "quickjs-libc.h"

#define CALLS(X) \
  X(access) X(chdir) X(chmod) X(close) X(decode) X(encode) X(env) X(evaluate) X(exit) X(fstat) X(ftruncate) X(getcwd) \
  X(getpid) X(kill) X(link) X(lstat) X(mkdir) X(now) X(open) X(pipe) X(poll) X(promiseState) X(read) X(readdir) X(readlink) \
  X(realpath) X(rename) X(rmdir) X(runJob) X(spawn) X(stat) X(symlink) X(umask) X(unlink) X(utimes) X(wait) X(write)
#define AS_ENUM(name) CALL_##name,
#define AS_TEXT(name) #name,
enum { CALLS(AS_ENUM) CALL_COUNT, MOST_ARGUMENTS = 5, STACK_SIZE = 4 << 20 };

int qjs_main(int argc, char **argv);
static JSValue native;

/* An argument in each form that it has. */
struct argument {
  char *data; /* of a string or a typed array */
  size_t size;
  int64_t number;
};

static struct argument convert(JSContext *ctx, JSValueConst value) {
  struct argument a = {.data = ""};
  size_t offset, whole;
  if (JS_IsString(value)) {
    a.data = (char *)JS_ToCStringLen(ctx, &a.size, value);
  } else if (JS_IsObject(value)) {
    JSValue buffer = JS_GetTypedArrayBuffer(ctx, value, &offset, &a.size, NULL);
    a.data = JS_IsException(buffer) ? NULL : (char *)JS_GetArrayBuffer(ctx, &whole, buffer) + offset;
    JS_FreeValue(ctx, buffer);
  } else {
    JS_ToInt64Ext(ctx, &a.number, value);
  }
  return a;
}

static JSValue outcome(JSContext *ctx, int64_t result) { return JS_NewInt64(ctx, result < 0 ? -errno : result); }
static JSValue text(JSContext *ctx, const char *result) { return result ? JS_NewString(ctx, result) : outcome(ctx, -1); }

static JSValue numbers(JSContext *ctx, const double *values, size_t count) {
  JSValue array = JS_NewArray(ctx);
  for (size_t i = 0; i < count; i++) JS_SetPropertyUint32(ctx, array, i, JS_NewFloat64(ctx, values[i]));
  return array;
}

static JSValue strings(JSContext *ctx, char **list) {
  JSValue array = JS_NewArray(ctx);
  for (int i = 0; list[i]; i++) JS_SetPropertyUint32(ctx, array, i, JS_NewString(ctx, list[i]));
  return array;
}

static double milliseconds(struct timespec t) { return t.tv_sec * 1e3 + t.tv_nsec / 1e6; }
static struct timespec from_microseconds(int64_t t) { return (struct timespec){t / 1000000, t % 1000000 * 1000}; }

static JSValue described(JSContext *ctx, int result, const struct stat *s) {
  if (result < 0) return outcome(ctx, result);
  double fields[] = {s->st_dev, s->st_mode, s->st_nlink, s->st_uid, s->st_gid, s->st_rdev, s->st_blksize, s->st_ino, s->st_size,
      s->st_blocks, milliseconds(s->st_atim), milliseconds(s->st_mtim), milliseconds(s->st_ctim), milliseconds(s->st_ctim)};
  return numbers(ctx, fields, sizeof fields / sizeof *fields);
}

static JSValue listed(JSContext *ctx, const char *path) {
  DIR *dir = opendir(path);
  if (!dir) return outcome(ctx, -1);
  JSValue array = JS_NewArray(ctx);
  struct dirent *entry;
  for (int i = 0; (entry = readdir(dir)); i++) JS_SetPropertyUint32(ctx, array, i, JS_NewString(ctx, entry->d_name));
  closedir(dir);
  return array;
}

/* Returns pointers to strings that each end in NUL. */
static char **split(struct argument all) {
  char **list = calloc(all.size + 1, sizeof *list), **next = list;
  for (char *s = all.data; list && s < all.data + all.size; s += strlen(s) + 1) *next++ = s;
  return list;
}

static JSValue spawned(JSContext *ctx, struct argument *a) {
  char **argv = split(a[1]), **env = split(a[2]);
  struct vsh_spawn request = {a[0].data, argv, env, a[3].data, (int *)a[4].data, a[4].size / sizeof(int), VSH_SEARCH_PATH};
  JSValue pid = argv && env ? outcome(ctx, vsh_spawn(&request)) : JS_ThrowOutOfMemory(ctx);
  free(argv);
  free(env);
  return pid;
}

/* Calls a function that main.js has put on native, and takes over the arguments. */
static JSValue call_back(JSContext *ctx, const char *name, JSValue first, JSValue second) {
  JSValue function = JS_GetPropertyStr(ctx, native, name);
  JSValue result = JS_Call(ctx, function, native, 2, (JSValue[]){first, second});
  JS_FreeValue(ctx, function);
  JS_FreeValue(ctx, first);
  JS_FreeValue(ctx, second);
  return result;
}

static JSValue compile_module(JSContext *ctx, const char *source, size_t size, const char *name) {
  JSValue module = JS_Eval(ctx, source, size, name, JS_EVAL_TYPE_MODULE | JS_EVAL_FLAG_COMPILE_ONLY);
  if (!JS_IsException(module))
    JS_FreeValue(ctx, call_back(ctx, "describeModule", JS_NewString(ctx, name), JS_GetImportMeta(ctx, JS_VALUE_GET_PTR(module))));
  return module;
}

static JSValue evaluate(JSContext *ctx, struct argument source, const char *name, int how) {
  enum { RUN_SCRIPT, RUN_MODULE, CHECK_MODULE };
  if (how == RUN_SCRIPT) return JS_Eval(ctx, source.data, source.size, name, JS_EVAL_TYPE_GLOBAL | JS_EVAL_FLAG_BACKTRACE_BARRIER);
  JSValue module = compile_module(ctx, source.data, source.size, name);
  if (how == CHECK_MODULE) return JS_IsException(module) ? module : JS_UNDEFINED;
  if (JS_IsException(module) || JS_ResolveModule(ctx, module) < 0) return JS_EXCEPTION;
  return JS_EvalFunction(ctx, module);
}

static char *resolve_module(JSContext *ctx, const char *from, const char *name, void *unused) {
  JSValue found = call_back(ctx, "resolveModule", JS_NewString(ctx, name), JS_NewString(ctx, from));
  if (!JS_IsString(found)) return NULL;
  const char *path = JS_ToCString(ctx, found);
  char *copy = path ? js_strdup(ctx, path) : NULL;
  JS_FreeCString(ctx, path);
  JS_FreeValue(ctx, found);
  return copy;
}

static JSModuleDef *load_module(JSContext *ctx, const char *name, void *unused) {
  JSValue source = call_back(ctx, "moduleSource", JS_NewString(ctx, name), JS_UNDEFINED);
  if (!JS_IsString(source)) return NULL;
  struct argument code = convert(ctx, source);
  JSValue module = code.data ? compile_module(ctx, code.data, code.size, name) : JS_EXCEPTION;
  JS_FreeCString(ctx, code.data);
  JS_FreeValue(ctx, source);
  if (JS_IsException(module)) return NULL;
  JS_FreeValue(ctx, module); /* the context keeps it */
  return JS_VALUE_GET_PTR(module);
}

static void track_rejection(JSContext *ctx, JSValueConst promise, JSValueConst reason, JS_BOOL handled, void *unused) {
  JS_FreeValue(ctx, call_back(ctx, handled ? "onHandled" : "onRejected", JS_DupValue(ctx, promise), JS_DupValue(ctx, reason)));
}

static int open_flags(const char *letters) {
  int flags = strchr(letters, '+') ? O_RDWR : strchr(letters, 'r') ? O_RDONLY : O_WRONLY;
  if (strchr(letters, 'w')) flags |= O_CREAT | O_TRUNC;
  if (strchr(letters, 'a')) flags |= O_CREAT | O_APPEND;
  return strchr(letters, 'x') ? flags | O_EXCL : flags;
}

/* A child that has stopped reading is an error, while a closed standard stream ends the program. */
static ssize_t write_to(int fd, struct argument data) {
  if (fd <= STDERR_FILENO) return write(fd, data.data, data.size);
  sighandler_t before = signal(SIGPIPE, SIG_IGN);
  ssize_t written = write(fd, data.data, data.size);
  signal(SIGPIPE, before);
  return written;
}

static JSValue perform(JSContext *ctx, int call, struct argument *a) {
  char path[4096] = "";
  struct stat info;
  struct timespec now;
  int pair[2], n = a[0].number;
  switch (call) {
  case CALL_access: return outcome(ctx, access(a[0].data, (a[1].number & 4 ? R_OK : 0) | (a[1].number & 2 ? W_OK : 0) | (a[1].number & 1 ? X_OK : 0)));
  case CALL_chdir: return outcome(ctx, chdir(a[0].data));
  case CALL_chmod: return outcome(ctx, chmod(a[0].data, a[1].number));
  case CALL_close: return outcome(ctx, close(n));
  case CALL_decode: return JS_NewStringLen(ctx, a[0].data, a[0].size);
  case CALL_encode: return JS_NewArrayBufferCopy(ctx, (uint8_t *)a[0].data, a[0].size);
  case CALL_env: return strings(ctx, environ);
  case CALL_evaluate: return evaluate(ctx, a[0], a[1].data, a[2].number);
  case CALL_exit: _Exit(n);
  case CALL_fstat: return described(ctx, fstat(n, &info), &info);
  case CALL_ftruncate: return outcome(ctx, ftruncate(n, a[1].number));
  case CALL_getcwd: return text(ctx, getcwd(path, sizeof path));
  case CALL_getpid: return outcome(ctx, n ? getppid() : getpid());
  case CALL_kill: return outcome(ctx, kill(n, a[1].number));
  case CALL_link: return outcome(ctx, link(a[0].data, a[1].data));
  case CALL_lstat: return described(ctx, lstat(a[0].data, &info), &info);
  case CALL_mkdir: return outcome(ctx, mkdir(a[0].data, a[1].number));
  case CALL_now: return clock_gettime(CLOCK_MONOTONIC, &now) ? outcome(ctx, -1) : JS_NewFloat64(ctx, milliseconds(now));
  case CALL_open: return outcome(ctx, open(a[0].data, open_flags(a[1].data), (int)a[2].number));
  case CALL_pipe: return pipe(pair) ? outcome(ctx, -1) : numbers(ctx, (double[]){pair[0], pair[1]}, 2);
  case CALL_poll: return outcome(ctx, poll((struct pollfd *)a[0].data, a[0].size / sizeof(struct pollfd), a[1].number));
  case CALL_read: return outcome(ctx, a[2].number < 0 ? read(n, a[1].data, a[1].size) : pread(n, a[1].data, a[1].size, a[2].number));
  case CALL_readdir: return listed(ctx, a[0].data);
  case CALL_readlink: return text(ctx, readlink(a[0].data, path, sizeof path - 1) < 0 ? NULL : path);
  case CALL_realpath: return text(ctx, realpath(a[0].data, path));
  case CALL_rename: return outcome(ctx, rename(a[0].data, a[1].data));
  case CALL_rmdir: return outcome(ctx, rmdir(a[0].data));
  case CALL_runJob: return (n = JS_ExecutePendingJob(JS_GetRuntime(ctx), &ctx)) < 0 ? JS_EXCEPTION : JS_NewBool(ctx, n);
  case CALL_spawn: return spawned(ctx, a);
  case CALL_stat: return described(ctx, stat(a[0].data, &info), &info);
  case CALL_symlink: return outcome(ctx, symlink(a[0].data, a[1].data));
  case CALL_umask: return outcome(ctx, umask(n));
  case CALL_unlink: return outcome(ctx, unlink(a[0].data));
  case CALL_utimes: return outcome(ctx, utimensat(AT_FDCWD, a[0].data, (struct timespec[]){from_microseconds(a[1].number), from_microseconds(a[2].number)}, 0));
  case CALL_wait: return (n = waitpid(n, pair, a[1].number ? 0 : WNOHANG)) == 0 ? JS_NULL : outcome(ctx, n < 0 ? n : pair[0]);
  default: return outcome(ctx, a[2].number < 0 ? write_to(n, a[1]) : pwrite(n, a[1].data, a[1].size, a[2].number));
  }
}

static JSValue dispatch(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv, int call) {
  if (call == CALL_promiseState)
    return call_back(ctx, "pair", JS_NewInt32(ctx, JS_PromiseState(ctx, argv[0])), JS_PromiseResult(ctx, argv[0]));
  struct argument a[MOST_ARGUMENTS];
  int converted = 1;
  for (int i = 0; i < MOST_ARGUMENTS; i++) converted &= (a[i] = convert(ctx, argv[i])).data != NULL;
  JSValue result = converted ? perform(ctx, call, a) : JS_EXCEPTION;
  for (int i = 0; i < MOST_ARGUMENTS; i++)
    if (JS_IsString(argv[i])) JS_FreeCString(ctx, a[i].data);
  return result;
}

int main(int argc, char **argv) {
  static const char *names[] = {CALLS(AS_TEXT)}, start[] = "/usr/lib/node/main.js";
  if (!strcmp(basename(argv[0]), "qjs")) {
    if (argc > 1) return qjs_main(argc, argv);
    fputs("qjs: the prompt is not supported in vsh; give a file or -e CODE\n", stderr);
    return 2;
  }
  JSRuntime *rt = JS_NewRuntime();
  JSContext *ctx = JS_NewContext(rt);
  JS_SetMaxStackSize(rt, STACK_SIZE);
  JS_SetModuleLoaderFunc(rt, resolve_module, load_module, NULL);
  JS_SetHostPromiseRejectionTracker(rt, track_rejection, NULL);
  native = JS_NewObject(ctx);
  for (int i = 0; i < CALL_COUNT; i++)
    JS_SetPropertyStr(ctx, native, names[i], JS_NewCFunctionMagic(ctx, dispatch, names[i], MOST_ARGUMENTS, JS_CFUNC_generic_magic, i));
  JS_SetPropertyStr(ctx, native, "argv", strings(ctx, argv));
  JS_SetPropertyStr(ctx, native, "version", JS_NewString(ctx, CONFIG_VERSION));
  JS_SetPropertyStr(ctx, native, "POLLIN", JS_NewInt32(ctx, POLLIN));
  JS_SetPropertyStr(ctx, native, "POLLOUT", JS_NewInt32(ctx, POLLOUT));

  size_t size;
  char *source = (char *)js_load_file(ctx, &size, start);
  if (!source) {
    perror(start);
    return 126;
  }
  JSValue run = JS_Eval(ctx, source, size, start, JS_EVAL_TYPE_GLOBAL);
  if (!JS_IsException(run)) JS_Call(ctx, run, JS_UNDEFINED, 1, &native);
  js_std_dump_error(ctx); /* main.js exits by itself unless it has failed */
  return 1;
}
