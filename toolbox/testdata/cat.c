/* A program on an unchanged wasi-libc, which prints the files that it is given. */
#include <stdio.h>

int main(int argc, char **argv) {
  for (int i = 1; i < argc; i++) {
    FILE *file = fopen(argv[i], "r");
    if (!file) perror(argv[i]);
    for (int c; file && (c = getc(file)) != EOF;) putchar(c);
  }
}
