/* One program for node, npm, npx and qjs. Starting Node's library takes long, so the build does it once and saves the
 * memory as an image, which each process reads over its own. */
#define _GNU_SOURCE
#include <elf.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "node.h"
#include "quickjs-libc.h"

#define HOME "/usr/lib/nodejs"

enum { WASM_PAGE = 64 << 10, CANNOT_EXECUTE = 126 };

int qjs_main(int argc, char **argv);
void __init_libc(char **env, char *name);
extern char __global_base; /* the stack lies below it, and all else above */

static JSContext *context;
static JSValue run; /* the function that main.js returns */

static _Noreturn void fail(const char *what) {
  perror(what);
  _Exit(CANNOT_EXECUTE);
}

JSValue checked(JSContext *ctx, JSValue value) {
  if (!JS_IsException(value)) return value;
  js_std_dump_error(ctx);
  _Exit(1);
}

JSValue bootstrap(JSContext *ctx, const char *settings) {
  static const char path[] = HOME "/vsh/main.js";
  JSValue native = JS_NewObject(ctx);
  add_engine(ctx, native);
  add_text(ctx, native);
  add_system(ctx, native);
  add_mailboxes(ctx, native);
  add_workers(ctx, native);
  JS_SetPropertyStr(ctx, native, "version", JS_NewString(ctx, JS_GetVersion()));
  if (settings) JS_SetPropertyStr(ctx, native, "worker", JS_ParseJSON(ctx, settings, strlen(settings), "<settings>"));
  size_t size;
  char *source = (char *)js_load_file(ctx, &size, path);
  if (!source) fail(path);
  JSValue start = checked(ctx, JS_Eval(ctx, source, size, "node:internal/vsh/main", JS_EVAL_TYPE_GLOBAL));
  return checked(ctx, JS_Call(ctx, start, JS_UNDEFINED, 1, &native));
}

static char *memory_end(void) { return (char *)(__builtin_wasm_memory_size(0) * WASM_PAGE); }

struct image_header {
  uint32_t build; /* of the program, as an image is valid only in the one that wrote it */
  size_t pages;
};

static void write_image(void) {
  JS_RunGC(JS_GetRuntime(context));
  char *end = memory_end();
  while (!end[-1]) end--;
  struct image_header header = {BUILD, __builtin_wasm_memory_size(0)};
  size_t size = end - &__global_base;
  if (write(STDOUT_FILENO, &header, sizeof header) < 0 || write(STDOUT_FILENO, &__global_base, size) != size) fail("writing the image");
}

/* Nothing that was allocated before is valid after it. */
static void read_image(void) {
  static const char path[] = HOME "/image";
  struct stat info;
  struct image_header header;
  int fd = open(path, O_RDONLY);
  if (fd < 0 || fstat(fd, &info) || read(fd, &header, sizeof header) != sizeof header) fail(path);
  if (header.build != BUILD) {
    fputs("node: the tool pack has been replaced since vsh started; start vsh again\n", stderr);
    _Exit(CANNOT_EXECUTE);
  }
  size_t pages = header.pages, size = info.st_size - sizeof header, used = memory_end() - &__global_base;
  if (pages > __builtin_wasm_memory_size(0)) __builtin_wasm_memory_grow(0, pages - __builtin_wasm_memory_size(0));
  if (read(fd, &__global_base, size) != size) fail(path);
  if (used > size) memset(&__global_base + size, 0, used - size);
  close(fd);
}

static size_t count_of(char **list) {
  size_t count = 0;
  while (list[count]) count++;
  return count;
}

static size_t text_size(char **list) {
  size_t size = 0;
  while (*list) size += strlen(*list++) + 1;
  return size;
}

/* Returns the end of the text. */
static char *copy_list(char **from, char **to, char *text) {
  for (; *from; text = stpcpy(text, *from++) + 1) *to++ = text;
  *to = NULL;
  return text;
}

static _Noreturn void start_from_image(int argc, char **argv) {
  const size_t facts[] = {AT_PAGESZ, 4096, AT_NULL, 0};
  size_t env_count = count_of(environ);
  char *arguments[argc + 1], *env[env_count + 1 + sizeof facts / sizeof *facts], text[text_size(argv) + text_size(environ)];
  copy_list(environ, env, copy_list(argv, arguments, text));
  memcpy(env + env_count + 1, facts, sizeof facts);

  read_image();
  __init_libc(env, arguments[0]);
  resume_engine(context);

  JSValue list = JS_NewArray(context);
  for (int i = 0; i < argc; i++) JS_SetPropertyUint32(context, list, i, JS_NewString(context, arguments[i]));
  checked(context, JS_Call(context, run, JS_UNDEFINED, 1, &list));
  _Exit(1); /* it exits by itself */
}

int main(int argc, char **argv) {
  if (argc == 0) compile_for_host();
  if (!strcmp(basename(argv[0]), "qjs")) return qjs_main(argc, argv);
  if (argc == 2 && !strcmp(argv[1], "--write-image")) {
    context = start_engine(JS_NewRuntime());
    run = bootstrap(context, NULL);
    write_image();
    _Exit(0);
  }
  start_from_image(argc, argv);
}
