/* What the C files of node share. Each adds functions to one object, which JavaScript knows as native. */
#pragma once
#include "quickjs.h"

#define NATIVE(name) static JSValue name(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
#define ADD_FUNCTIONS(ctx, target, list) JS_SetPropertyFunctionList(ctx, target, list, sizeof list / sizeof *list)

struct bytes {
  uint8_t *data;
  size_t size;
};

/* Returns the content of an ArrayBuffer or of a view of one, and nothing for any other value. */
struct bytes bytes_of(JSValueConst value);
JSValue new_latin1_string(JSContext *ctx, struct bytes text);

/* Returns the first context of a new runtime. */
JSContext *start_engine(void);
void add_engine(JSContext *ctx, JSValueConst native);
void add_text(JSContext *ctx, JSValueConst native);
void add_system(JSContext *ctx, JSValueConst native);

/* Gives each process its own random numbers, though all start from one image. */
void reseed(JSContext *ctx);
_Noreturn void compile_for_host(void);

/* Reads a whole file, and ends it with a NUL. Its data is null on failure, and else to be freed. */
struct bytes read_whole(int fd);
