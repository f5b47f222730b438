/* Loading libraries. Everything is linked in, and native code cannot run here. */
#include <dlfcn.h>
#include <stdio.h>

static char message[512];
static int failed;

void *dlopen(const char *file, int mode) {
  if (!file) return message; /* any address will do for the program itself */
  snprintf(message, sizeof message,
           "%.300s: native code cannot be loaded in vsh; its operator can run the host's own program with --host-command", file);
  failed = 1;
  return NULL;
}

void *dlsym(void *restrict library, const char *restrict name) {
  snprintf(message, sizeof message, "undefined symbol: %.300s", name);
  failed = 1;
  return NULL;
}

int dlclose(void *library) { return 0; }

char *dlerror(void) {
  if (!failed) return NULL;
  failed = 0;
  return message;
}
