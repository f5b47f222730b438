/* Runs the program of gettext that the module was called as. The build lists them. */
#include <libgen.h>
#include <stdio.h>
#include <string.h>

int main(int argc, char **argv) {
  const char *called = basename(argv[0]);
#define PROGRAM(name)            \
  int name##_main(int, char **); \
  if (!strcmp(called, #name)) return name##_main(argc, argv);
#include "programs.h"
  fprintf(stderr, "%s: gettext has no such program\n", called);
  return 127;
}
