/* Where programs count on what GNU's C library does, and musl would silently do something else. */
#define _GNU_SOURCE
#include <ctype.h>
#include <locale.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <time.h>

char *__real_setlocale(int category, const char *name);
size_t __real_strftime(char *out, size_t size, const char *format, const struct tm *time);

/* A program that has started in such a locale must be able to go back to it. */
static bool is_named_by_environment(const char *name) {
  static const char *const variables[] = {
      "LANG", "LC_ALL", "LC_COLLATE", "LC_CTYPE", "LC_MESSAGES", "LC_MONETARY", "LC_NUMERIC", "LC_TIME",
  };
  for (size_t i = 0; i < sizeof variables / sizeof *variables; i++) {
    const char *value = getenv(variables[i]);
    if (value && !strcmp(name, value)) return true;
  }
  return false;
}

/* musl takes any name, and then behaves as in C. */
char *__wrap_setlocale(int category, const char *name) {
  static const char *const known[] = {"", "C", "POSIX", "C.UTF-8", "C.utf8"};
  if (!name || strchr(name, ';') || !strcmp(name, __real_setlocale(category, NULL))) return __real_setlocale(category, name);
  for (size_t i = 0; i < sizeof known / sizeof *known; i++) {
    if (!strcasecmp(name, known[i])) return __real_setlocale(category, name);
  }
  return is_named_by_environment(name) ? __real_setlocale(category, name) : NULL;
}

/* A directive of strftime: %[FLAGS][WIDTH][E|O]LETTER. */
struct directive {
  char letter, padding; /* the padding is one of "-_0", or 0 for the usual one */
  bool upper, swapped;
  size_t width;
};

static const char *parse_directive(const char *format, struct directive *directive) {
  *directive = (struct directive){0};
  for (format++; *format && strchr("-_0^#", *format); format++) {
    if (*format == '^') directive->upper = true;
    else if (*format == '#') directive->swapped = true;
    else directive->padding = *format;
  }
  if (isdigit(*format)) directive->width = strtoul(format, (char **)&format, 10);
  if (*format == 'E' || *format == 'O') format++;
  directive->letter = *format;
  return *format ? format + 1 : format;
}

/* The digits that a directive's number is padded to, or 0 if it gives no number. */
static size_t usual_width(char letter) {
  if (letter == 'j') return 3;
  if (strchr("deHIklmMSUVWygC", letter)) return 2;
  return strchr("suwYG", letter) ? 1 : 0;
}

/* Writes a directive's text without padding, and completes the directive with its usual padding. */
static void expand(char *text, size_t size, struct directive *directive, const struct tm *time) {
  char letter = directive->letter;
  char format[] = {'%', '-', letter == 'k' ? 'H' : letter == 'l' ? 'I' : letter == 'P' ? 'p' : letter, 0};
  size_t length = __real_strftime(text, size, letter == 'z' ? "%z" : format, time);
  text[length] = 0;
  if (letter == 'Y' && *text == '+') memmove(text, text + 1, length);

  size_t digits = usual_width(letter);
  if (!directive->padding) directive->padding = digits && !strchr("ekl", letter) ? '0' : '_';
  if (directive->padding != '-' && directive->width < digits) directive->width = digits;

  bool lower = letter == 'P' || (directive->swapped && strchr("pZ", letter));
  bool upper = directive->upper || (directive->swapped && strchr("aAbBh", letter));
  for (char *c = text; *c; c++) *c = lower ? tolower(*c) : upper ? toupper(*c) : *c;
}

size_t __wrap_strftime(char *out, size_t size, const char *format, const struct tm *time) {
  size_t used = 0;
  while (*format) {
    struct directive directive = {0};
    char expanded[128];
    const char *text = format;
    format = *format == '%' ? parse_directive(format, &directive) : format + 1;
    size_t length = format - text; /* what is no directive is copied */
    if (directive.letter && strchr("aAbBcCdDeFgGhHIjklmMnpPrRsStTuUVwWxXyYzZ%", directive.letter)) {
      expand(expanded, sizeof expanded, &directive, time);
      text = expanded;
      length = strlen(text);
    }
    size_t padding = directive.width > length ? directive.width - length : 0;
    if (padding >= size - used || length >= size - used - padding) return 0;
    memset(out + used, directive.padding == '0' ? '0' : ' ', padding);
    memcpy(out + used + padding, text, length);
    used += padding + length;
  }
  if (size) out[used] = 0;
  return used;
}
