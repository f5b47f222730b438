/* What the C files of node share. Each adds functions to one object, which JavaScript knows as native. */
#pragma once
#include "quickjs.h"

#define NATIVE(name) static JSValue name(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
#define ADD_FUNCTIONS(ctx, target, list) JS_SetPropertyFunctionList(ctx, target, list, sizeof list / sizeof *list)

static inline uint32_t number_of(JSContext *ctx, JSValueConst value) {
  uint32_t number = 0;
  JS_ToUint32(ctx, &number, value);
  return number;
}

struct bytes {
  uint8_t *data;
  size_t size;
};

/* Returns the content of an ArrayBuffer or of a view of one, and nothing for any other value. */
struct bytes bytes_of(JSValueConst value);
JSValue new_latin1_string(JSContext *ctx, struct bytes text);

/* Enough for some 8,000 calls, of which each also takes kilobytes of the WebAssembly engine's own stack. */
enum { STACK_SIZE = 2 << 20 };

/* Returns the first context of a new runtime. */
JSContext *start_engine(JSRuntime *rt);
/* Makes the engine of an image this process's, with random numbers of its own. */
void resume_engine(JSContext *ctx);
_Noreturn void compile_for_host(void);

/* Starts Node's library in a context, and returns the function that runs a command line. Only a worker has settings. */
JSValue bootstrap(JSContext *ctx, const char *settings);
/* Returns its argument, unless that is an exception, which ends the process. */
JSValue checked(JSContext *ctx, JSValue value);

void add_engine(JSContext *ctx, JSValueConst native);
void add_text(JSContext *ctx, JSValueConst native);
void add_system(JSContext *ctx, JSValueConst native);
void add_mailboxes(JSContext *ctx, JSValueConst native);
void add_workers(JSContext *ctx, JSValueConst native);

struct mailbox;
bool post(struct mailbox *mailbox, struct bytes message);
void close_waker(void);
void share_buffers(JSRuntime *rt);
void end_worker_if_asked(void);
