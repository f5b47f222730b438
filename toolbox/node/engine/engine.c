/* QuickJS, with what V8 gives Node. These parts need its internals, so they are compiled with it. */
#include <fcntl.h>
#include <pthread.h>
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

/* What is added to a runtime. Each worker has one of its own, and qjs has none. */
static _Thread_local struct engine {
  JSContext *main;
  JSValue hooks; /* functions by which JavaScript hears of the engine's events */
  JSValue promise_hooks[4]; /* by JSPromiseHookType */
  bool runs_microtasks;
  uint64_t deadline; /* of a script in node:vm, or 0 */

  JSAtom trace_key;
  JSValue stack_getter, stack_setter;
  char evaluated_name[4096];

  struct bytes recorded; /* the text being compiled, if its functions are to have records */
  struct source_file *source_files;
  int source_file_count, source_file_capacity;

  /* The last match, from which JavaScript works out RegExp.$1 and its kin if they are asked for. */
  JSValue matched_pattern, matched_text;
  int matched_at;
} *engine;

#define CALL_HOOK(name, ...) call_hook(name, (JSValueConst[]){__VA_ARGS__}, sizeof((JSValueConst[]){__VA_ARGS__}) / sizeof(JSValue))

static JSValue call_hook(const char *name, JSValueConst *arguments, int count) {
  return JS_CallFree(engine->main, JS_GetPropertyStr(engine->main, engine->hooks, name), JS_UNDEFINED, count, arguments);
}

/* Drops the outcome of a hook whose caller can do nothing about a failure. */
static void discard(JSValue outcome) {
  JS_FreeValue(engine->main, JS_IsException(outcome) ? JS_GetException(engine->main) : outcome);
}

#define NEW_ARRAY(ctx, ...) JS_NewArrayFrom(ctx, sizeof((JSValue[]){__VA_ARGS__}) / sizeof(JSValue), (JSValue[]){__VA_ARGS__})

/* Contexts and modules are never freed, and JavaScript holds them as numbers. */
static JSValue handle_of(void *pointer) { return js_int32((intptr_t)pointer); }
static void *pointer_of(JSValueConst handle) { return (void *)(intptr_t)JS_VALUE_GET_INT(handle); }

static void add_placeholder(JSContext *ctx);

static void reseed(JSContext *ctx) {
  getentropy(&ctx->random_state, sizeof ctx->random_state);
  ctx->random_state |= 1;
}

#include "stack.c"
#include "contexts.c"
#include "modules.c"
#include "code.c"
#include "promises.c"
#include "values.c"

void resume_engine(JSContext *ctx) {
  enum { FIRST_COLLECTION = 48 << 20 };
  engine = JS_GetRuntimeOpaque(ctx->rt);
  JS_UpdateStackTop(ctx->rt);
  JS_SetGCThreshold(ctx->rt, FIRST_COLLECTION);
  reseed(ctx);
}

JSContext *start_engine(JSRuntime *rt) {
  JS_SetMaxStackSize(rt, STACK_SIZE);
  JS_SetCanBlock(rt, true);
  JS_SetInterruptHandler(rt, should_stop, NULL);
  share_buffers(rt);
  JSContext *ctx = JS_NewContext(rt);
  engine = js_mallocz(ctx, sizeof *engine);
  engine->main = ctx;
  engine->stack_getter = engine->matched_pattern = engine->matched_text = JS_UNDEFINED;
  JS_SetRuntimeOpaque(rt, engine);
  start_modules(ctx);
  return ctx;
}

void add_engine(JSContext *ctx, JSValueConst native) {
  engine->hooks = JS_NewObjectProto(ctx, JS_NULL);
  JS_SetPropertyStr(ctx, native, "hooks", js_dup(engine->hooks));
  add_stack(ctx, native);
  add_contexts(ctx, native);
  add_modules(ctx, native);
  add_code(ctx, native);
  add_promises(ctx, native);
  add_values(ctx, native);
}
