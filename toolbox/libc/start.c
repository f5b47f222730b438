/* A program's start: its arguments and environment, laid out as Linux lays them out. */
#include <elf.h>
#include <stdlib.h>

#define WASI(name) __attribute__((import_module("wasi_snapshot_preview1"), import_name(#name))) int wasi_##name
WASI(args_sizes_get)(size_t *count, size_t *size);
WASI(args_get)(char **list, char *text);
WASI(environ_sizes_get)(size_t *count, size_t *size);
WASI(environ_get)(char **list, char *text);

void __init_libc(char **env, char *name);
void __vsh_init_threads(void);
void __wasm_call_ctors(void);

/* The compiler gives main one of these names, by its parameters. */
__attribute__((weak)) int __main_argc_argv(int argc, char **argv);
__attribute__((weak)) int __main_void(void);

void _start(void) {
  size_t argc, args_size, env_count, env_size;
  const size_t facts[] = {AT_PAGESZ, 4096, AT_NULL, 0};

  __vsh_init_threads();
  wasi_args_sizes_get(&argc, &args_size);
  wasi_environ_sizes_get(&env_count, &env_size);
  char **argv = calloc(argc + 1 + env_count + 1 + sizeof facts / sizeof *facts, sizeof *argv);
  char *text = malloc(args_size + env_size);
  char **env = argv + argc + 1;
  wasi_args_get(argv, text);
  wasi_environ_get(env, text + args_size);
  __builtin_memcpy(env + env_count + 1, facts, sizeof facts);

  __init_libc(env, argv[0]);
  __wasm_call_ctors();
  exit(__main_argc_argv ? __main_argc_argv(argc, argv) : __main_void());
}
