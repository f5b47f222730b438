/* What wakes a thread's event loop: signals, and messages from other threads. Each thread has a pipe for both. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "node.h"

/* Wakers and mailboxes are never freed, as other threads may still refer to them. */
static struct waker {
  int ends[2];
  struct waker *next;
} *wakers;

static _Thread_local struct waker *own_waker;

struct message {
  struct message *next;
  size_t size;
  uint8_t data[];
};

struct mailbox {
  struct message *first, *last;
  struct waker *owner;
};

static pthread_mutex_t lock;

/* The byte is a signal's number, or 0 for mail. */
static void wake(struct waker *waker, char byte) {
  int before = errno;
  if (waker && waker->ends[1] >= 0) write(waker->ends[1], &byte, 1);
  errno = before;
}

static void pass_signal_on(int number) {
  for (struct waker *waker = wakers; waker; waker = waker->next) wake(waker, number);
}

/* forwardSignal(number, isWanted) returns 0 or a negative errno. */
NATIVE(forward_signal) {
  struct sigaction action = {.sa_handler = JS_ToBool(ctx, argv[1]) ? pass_signal_on : SIG_DFL, .sa_flags = SA_RESTART};
  return JS_NewInt32(ctx, sigaction(number_of(ctx, argv[0]), &action, NULL) ? -errno : 0);
}

/* openWaker() returns the descriptor that this thread is to read, or a negative errno. */
NATIVE(open_waker) {
  struct waker *waker = malloc(sizeof *waker);
  if (!waker || pipe2(waker->ends, O_CLOEXEC | O_NONBLOCK)) return JS_NewInt32(ctx, -errno);
  waker->next = wakers;
  own_waker = wakers = waker;
  return JS_NewInt32(ctx, waker->ends[0]);
}

void close_waker(void) {
  if (!own_waker) return;
  pthread_mutex_lock(&lock);
  struct waker closed = *own_waker;
  own_waker->ends[1] = -1;
  pthread_mutex_unlock(&lock);
  close(closed.ends[0]);
  close(closed.ends[1]);
}

static struct mailbox *mailbox_of(JSContext *ctx, JSValueConst handle) { return (struct mailbox *)number_of(ctx, handle); }

NATIVE(new_mailbox) {
  struct mailbox *mailbox = calloc(1, sizeof *mailbox);
  return mailbox ? JS_NewInt32(ctx, (intptr_t)mailbox) : JS_ThrowOutOfMemory(ctx);
}

/* adoptMailbox(handle) has its mail wake this thread. */
NATIVE(adopt_mailbox) {
  mailbox_of(ctx, argv[0])->owner = own_waker;
  return JS_UNDEFINED;
}

bool post(struct mailbox *mailbox, struct bytes content) {
  struct message *message = malloc(sizeof *message + content.size);
  if (!message) return false;
  *message = (struct message){.size = content.size};
  memcpy(message->data, content.data, content.size);
  pthread_mutex_lock(&lock);
  if (mailbox->first) mailbox->last->next = message;
  else mailbox->first = message;
  mailbox->last = message;
  wake(mailbox->owner, 0);
  pthread_mutex_unlock(&lock);
  return true;
}

NATIVE(post_bytes) { return post(mailbox_of(ctx, argv[0]), bytes_of(argv[1])) ? JS_UNDEFINED : JS_ThrowOutOfMemory(ctx); }

/* nextMailSize(handle) is -1 if there is none. */
NATIVE(next_mail_size) {
  struct message *message = mailbox_of(ctx, argv[0])->first;
  return JS_NewInt32(ctx, message ? (int)message->size : -1);
}

/* takeMail(handle) is for a mailbox that has some. */
NATIVE(take_mail) {
  struct mailbox *mailbox = mailbox_of(ctx, argv[0]);
  pthread_mutex_lock(&lock);
  struct message *message = mailbox->first;
  mailbox->first = message->next;
  pthread_mutex_unlock(&lock);
  JSValue bytes = JS_NewUint8ArrayCopy(ctx, message->data, message->size);
  free(message);
  return bytes;
}

void add_mailboxes(JSContext *ctx, JSValueConst native) {
  static const JSCFunctionListEntry functions[] = {
      JS_CFUNC_DEF("forwardSignal", 2, forward_signal),
      JS_CFUNC_DEF("openWaker", 0, open_waker),
      JS_CFUNC_DEF("newMailbox", 0, new_mailbox),
      JS_CFUNC_DEF("adoptMailbox", 1, adopt_mailbox),
      JS_CFUNC_DEF("post", 2, post_bytes),
      JS_CFUNC_DEF("nextMailSize", 1, next_mail_size),
      JS_CFUNC_DEF("takeMail", 1, take_mail),
  };
  ADD_FUNCTIONS(ctx, native, functions);
}
