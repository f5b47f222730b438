/* QuickJS, with what V8 gives Node. These parts need its internals, so they are compiled with it. */
#include <fcntl.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>
#include <vsh.h>

#include "../node.h"

/* The edits in engine.sed call these. */
static void build_backtrace(JSContext *, JSValueConst error, JSValueConst below, const char *file, int line, int column, int flags);
static JSValue throw_not_callable(JSContext *);
static char *keep_source(JSContext *, const char *start, size_t size);
static bool is_source_record(const char *source);
static JSValue recorded_source(JSContext *, const char *source);
static const char *name_of_evaluated(JSContext *);
static int await_promise(JSContext *, JSValueConst promise, JSValueConst *handlers, JSValueConst *capability);
static void remember_match(JSContext *, JSValueConst pattern, JSValueConst text, int start);
static int declare_global(JSContext *, JSAtom name, int flags);
static int declare_global_function(JSContext *, JSAtom name, JSValueConst function, int flags);

#include "quickjs.c"

static JSContext *main_context;
static JSValue hooks; /* functions by which JavaScript hears of the engine's events */

#define CALL_HOOK(name, ...) call_hook(name, (JSValueConst[]){__VA_ARGS__}, sizeof((JSValueConst[]){__VA_ARGS__}) / sizeof(JSValue))

static JSValue call_hook(const char *name, JSValueConst *arguments, int count) {
  return JS_CallFree(main_context, JS_GetPropertyStr(main_context, hooks, name), JS_UNDEFINED, count, arguments);
}

/* Drops the outcome of a hook whose caller can do nothing about a failure. */
static void discard(JSValue outcome) {
  JS_FreeValue(main_context, JS_IsException(outcome) ? JS_GetException(main_context) : outcome);
}

#define NEW_ARRAY(ctx, ...) JS_NewArrayFrom(ctx, sizeof((JSValue[]){__VA_ARGS__}) / sizeof(JSValue), (JSValue[]){__VA_ARGS__})

/* Contexts and modules are never freed, and JavaScript holds them as numbers. */
static JSValue handle_of(void *pointer) { return js_int32((intptr_t)pointer); }
static void *pointer_of(JSValueConst handle) { return (void *)(intptr_t)JS_VALUE_GET_INT(handle); }

static void add_placeholder(JSContext *ctx);

#include "stack.c"
#include "contexts.c"
#include "modules.c"
#include "code.c"
#include "promises.c"
#include "values.c"

void reseed(JSContext *ctx) {
  getentropy(&ctx->random_state, sizeof ctx->random_state);
  ctx->random_state |= 1;
}

JSContext *start_engine(void) {
  enum { STACK_SIZE = 2 << 20 }; /* some 8,000 calls, of which each also takes kilobytes of the WebAssembly engine's stack */
  JSRuntime *rt = JS_NewRuntime();
  JS_SetMaxStackSize(rt, STACK_SIZE);
  JS_SetCanBlock(rt, true);
  JSContext *ctx = JS_NewContext(rt);
  start_modules(ctx);
  return ctx;
}

void add_engine(JSContext *ctx, JSValueConst native) {
  main_context = ctx;
  hooks = JS_NewObjectProto(ctx, JS_NULL);
  JS_SetPropertyStr(ctx, native, "hooks", js_dup(hooks));
  add_stack(ctx, native);
  add_contexts(ctx, native);
  add_modules(ctx, native);
  add_code(ctx, native);
  add_promises(ctx, native);
  add_values(ctx, native);
}
