/* A worker is a thread with a runtime of its own. It ends where it stands, and all that its runtime has allocated is freed at once. */
#define _GNU_SOURCE
#include <malloc.h>
#include <pthread.h>
#include <stdalign.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "node.h"

struct block {
  alignas(16) struct block *previous, *next;
};

/* It is never freed, as its parent may still ask it to end. */
struct worker {
  struct block blocks; /* a ring */
  struct mailbox *exit_mailbox;
  char *settings;
  bool is_asked_to_end;
};

static _Thread_local struct worker *own_worker;

static void *linked(struct block *ring, struct block *block) {
  if (!block) return NULL;
  *block = (struct block){ring, ring->next};
  ring->next = ring->next->previous = block;
  return block + 1;
}

static struct block *unlinked(void *data) {
  if (!data) return NULL;
  struct block *block = (struct block *)data - 1;
  block->previous->next = block->next;
  block->next->previous = block->previous;
  return block;
}

static void *block_realloc(void *ring, void *data, size_t size) {
  struct block *old = unlinked(data), *new = size < SIZE_MAX - sizeof *old ? realloc(old, sizeof *old + size) : NULL;
  if (!new) linked(ring, old);
  return linked(ring, new);
}

static void *block_malloc(void *ring, size_t size) { return block_realloc(ring, NULL, size); }
static void block_free(void *ring, void *data) { free(unlinked(data)); }
static size_t block_size(const void *data) { return data ? malloc_usable_size((struct block *)data - 1) - sizeof(struct block) : 0; }

static void *block_calloc(void *ring, size_t count, size_t size) {
  void *data = block_malloc(ring, count * size); /* QuickJS has checked the product */
  return data ? memset(data, 0, count * size) : NULL;
}

static _Noreturn void end_worker(int32_t status) {
  struct block *ring = &own_worker->blocks;
  close_waker();
  while (ring->next != ring) free(unlinked(ring->next + 1));
  free(own_worker->settings);
  post(own_worker->exit_mailbox, (struct bytes){(uint8_t *)&status, sizeof status});
  pthread_exit(NULL);
}

void end_worker_if_asked(void) {
  if (own_worker && own_worker->is_asked_to_end) end_worker(1);
}

static void *run_worker(void *worker) {
  static const JSMallocFunctions allocator = {block_calloc, block_malloc, block_free, block_realloc, block_size};
  own_worker = worker;
  JSContext *ctx = start_engine(JS_NewRuntime2(&allocator, &own_worker->blocks));
  resume_engine(ctx);
  checked(ctx, JS_Call(ctx, bootstrap(ctx, own_worker->settings), JS_UNDEFINED, 0, NULL));
  end_worker(1); /* it ends by itself */
}

/* startWorker(settings, mailbox) returns a handle, or 0. The mailbox gets its status. */
NATIVE(start_worker) {
  enum { STACK_MARGIN = 512 << 10 };
  const char *settings = JS_ToCString(ctx, argv[0]);
  struct worker *worker = aligned_alloc(alignof(struct worker), sizeof *worker);
  if (!settings || !worker) return JS_ThrowOutOfMemory(ctx);
  *worker = (struct worker){{&worker->blocks, &worker->blocks}, (struct mailbox *)number_of(ctx, argv[1]), strdup(settings)};
  JS_FreeCString(ctx, settings);

  pthread_t thread;
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, STACK_SIZE + STACK_MARGIN);
  pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
  return JS_NewInt32(ctx, pthread_create(&thread, &attributes, run_worker, worker) ? 0 : (intptr_t)worker);
}

/* askToEnd(handle) takes effect when the worker next runs JavaScript for a while, or calls endIfAsked. */
NATIVE(ask_to_end) {
  ((struct worker *)number_of(ctx, argv[0]))->is_asked_to_end = true;
  return JS_UNDEFINED;
}

NATIVE(end_if_asked) {
  end_worker_if_asked();
  return JS_UNDEFINED;
}

/* exit(status) ends a worker, or else the process. */
NATIVE(exit_thread) {
  int status = number_of(ctx, argv[0]);
  if (own_worker) end_worker(status);
  _Exit(status);
}

NATIVE(next_thread_id) {
  static int last;
  return JS_NewInt32(ctx, ++last);
}

/* The content of a SharedArrayBuffer follows a count of its holders. */
struct shared {
  alignas(16) int holders;
};

static void *shared_alloc(void *unused, size_t size) {
  struct shared *shared = calloc(1, sizeof *shared + size);
  if (shared) shared->holders = 1;
  return shared ? shared + 1 : NULL;
}

static void shared_hold(void *unused, void *data) { ((struct shared *)data)[-1].holders++; }

static void shared_free(void *unused, void *data) {
  struct shared *shared = (struct shared *)data - 1;
  if (--shared->holders == 0) free(shared);
}

void share_buffers(JSRuntime *rt) {
  JS_SetSharedArrayBufferFunctions(rt, &(JSSharedArrayBufferFunctions){shared_alloc, shared_free, shared_hold});
}

/* lendShared(buffer) returns its address, which stays valid for one call of borrowShared(address, size). */
NATIVE(lend_shared) {
  size_t size;
  uint8_t *data = JS_GetArrayBuffer(ctx, &size, argv[0]);
  if (!data) return JS_EXCEPTION;
  shared_hold(NULL, data);
  return JS_NewUint32(ctx, (uintptr_t)data);
}

NATIVE(borrow_shared) {
  uint32_t address = number_of(ctx, argv[0]), size = number_of(ctx, argv[1]);
  JSValue buffer = JS_NewArrayBuffer(ctx, (uint8_t *)address, size, 0, NULL, NULL, true);
  shared_free(NULL, (void *)address);
  return buffer;
}

void add_workers(JSContext *ctx, JSValueConst native) {
  static const JSCFunctionListEntry functions[] = {
      JS_CFUNC_DEF("startWorker", 2, start_worker),
      JS_CFUNC_DEF("askToEnd", 1, ask_to_end),
      JS_CFUNC_DEF("endIfAsked", 0, end_if_asked),
      JS_CFUNC_DEF("exit", 1, exit_thread),
      JS_CFUNC_DEF("nextThreadId", 0, next_thread_id),
      JS_CFUNC_DEF("lendShared", 1, lend_shared),
      JS_CFUNC_DEF("borrowShared", 2, borrow_shared),
  };
  ADD_FUNCTIONS(ctx, native, functions);
}
