/* Strings to bytes and back, with U+FFFD for what is not valid, as the Encoding Standard has it. */
#define _GNU_SOURCE
#include <stdlib.h>
#include <string.h>

#include "node.h"

enum { REPLACEMENT = 0xfffd };

/* Returns the length of the character at the start of text, or less than 0 for a faulty sequence of that many bytes. */
static int next_character(const uint8_t *text, size_t size, uint32_t *character) {
  uint8_t first = *text, lowest = 0x80, highest = 0xbf;
  *character = first;
  if (first < 0x80) return 1;
  if (first < 0xc2 || first > 0xf4) return -1;
  int length = first < 0xe0 ? 2 : first < 0xf0 ? 3 : 4;
  if (first == 0xe0) lowest = 0xa0;
  if (first == 0xf0) lowest = 0x90;
  if (first == 0xed) highest = 0x9f;
  if (first == 0xf4) highest = 0x8f;
  *character &= 0x7f >> length;
  for (int i = 1; i < length; i++) {
    if (i == size || text[i] < lowest || text[i] > highest) return -i;
    *character = *character << 6 | (text[i] & 0x3f);
    lowest = 0x80;
    highest = 0xbf;
  }
  return length;
}

static size_t ascii_prefix(struct bytes text) {
  size_t i = 0;
  for (uint64_t word; i + sizeof word <= text.size; i += sizeof word) {
    __builtin_memcpy(&word, text.data + i, sizeof word);
    if (word & 0x8080808080808080) break;
  }
  while (i < text.size && text.data[i] < 0x80) i++;
  return i;
}

static bool is_valid(struct bytes text) {
  uint32_t character;
  for (size_t i = 0; (i += ascii_prefix((struct bytes){text.data + i, text.size - i})) < text.size;) {
    int length = next_character(text.data + i, text.size - i, &character);
    if (length < 0) return false;
    i += length;
  }
  return true;
}

static JSValue decode_faulty(JSContext *ctx, struct bytes text) {
  uint16_t *units = js_malloc(ctx, text.size * sizeof *units), *next = units;
  if (!units) return JS_EXCEPTION;
  for (size_t i = 0; i < text.size;) {
    uint32_t character;
    int length = next_character(text.data + i, text.size - i, &character);
    i += abs(length);
    if (length == 4) *next++ = 0xd7c0 + (character >> 10);
    *next++ = length < 0 ? REPLACEMENT : length == 4 ? 0xdc00 + (character & 0x3ff) : character;
  }
  JSValue string = JS_NewStringUTF16(ctx, units, next - units);
  js_free(ctx, units);
  return string;
}

/* Returns the bytes of a view from a start and up to an end, either of which may be undefined. */
static struct bytes range_of(JSContext *ctx, JSValueConst view, JSValueConst from, JSValueConst to) {
  struct bytes all = bytes_of(view);
  int64_t start = 0, end = all.size;
  JS_ToInt64(ctx, &start, from);
  if (!JS_IsUndefined(to)) JS_ToInt64(ctx, &end, to);
  if (end > all.size) end = all.size;
  return start < 0 || start > end ? (struct bytes){all.data, 0} : (struct bytes){all.data + start, end - start};
}

/* Each decoder takes (view, start, end). */
NATIVE(decode_utf8) {
  struct bytes text = range_of(ctx, argv[0], argv[1], argv[2]);
  if (ascii_prefix(text) == text.size) return new_latin1_string(ctx, text);
  return is_valid(text) ? JS_NewStringLen(ctx, (char *)text.data, text.size) : decode_faulty(ctx, text);
}

NATIVE(decode_latin1) { return new_latin1_string(ctx, range_of(ctx, argv[0], argv[1], argv[2])); }

NATIVE(decode_utf16) {
  struct bytes text = range_of(ctx, argv[0], argv[1], argv[2]);
  return JS_NewStringUTF16(ctx, (uint16_t *)text.data, text.size / 2);
}

NATIVE(is_utf8) { return JS_NewBool(ctx, is_valid(bytes_of(argv[0]))); }
NATIVE(is_ascii) { return JS_NewBool(ctx, ascii_prefix(bytes_of(argv[0])) == bytes_of(argv[0]).size); }

/* QuickJS encodes a lone surrogate as any other character, and its replacement takes as many bytes. */
static void replace_surrogates(struct bytes text) {
  uint8_t *end = text.data + text.size;
  for (uint8_t *next = text.data; (next = memchr(next, 0xed, end - next)); next += 3) {
    if (next[1] >= 0xa0) memcpy(next, "\xef\xbf\xbd", 3);
  }
}

/* Each writer takes (string, view, start, end), writes whole characters, and returns the number of bytes. */
NATIVE(write_utf8) {
  size_t size;
  const char *text = JS_ToCStringLen(ctx, &size, argv[0]);
  if (!text) return JS_EXCEPTION;
  struct bytes target = range_of(ctx, argv[1], argv[2], argv[3]);
  if (target.size > size) target.size = size;
  while (target.size && (text[target.size] & 0xc0) == 0x80) target.size--;
  memcpy(target.data, text, target.size);
  replace_surrogates(target);
  JS_FreeCString(ctx, text);
  return JS_NewUint32(ctx, target.size);
}

static JSValue write_units(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv, int width) {
  size_t count;
  const uint16_t *units = JS_ToCStringLenUTF16(ctx, &count, argv[0]);
  if (!units) return JS_EXCEPTION;
  struct bytes target = range_of(ctx, argv[1], argv[2], argv[3]);
  if (count > target.size / width) count = target.size / width;
  if (width == 2) memcpy(target.data, units, count * width);
  for (size_t i = 0; width == 1 && i < count; i++) target.data[i] = units[i];
  JS_FreeCStringUTF16(ctx, units);
  return JS_NewUint32(ctx, count * width);
}

NATIVE(encode_utf8) {
  size_t size;
  const char *text = JS_ToCStringLen(ctx, &size, argv[0]);
  if (!text) return JS_EXCEPTION;
  JSValue array = JS_NewUint8ArrayCopy(ctx, (const uint8_t *)text, size);
  JS_FreeCString(ctx, text);
  if (!JS_IsException(array)) replace_surrogates(bytes_of(array));
  return array;
}

NATIVE(utf8_length) {
  size_t size;
  const char *text = JS_ToCStringLen(ctx, &size, argv[0]);
  JS_FreeCString(ctx, text);
  return text ? JS_NewUint32(ctx, size) : JS_EXCEPTION;
}

void add_text(JSContext *ctx, JSValueConst native) {
  static const JSCFunctionListEntry functions[] = {
      JS_CFUNC_DEF("decodeUtf8", 3, decode_utf8),
      JS_CFUNC_DEF("decodeLatin1", 3, decode_latin1),
      JS_CFUNC_DEF("decodeUtf16", 3, decode_utf16),
      JS_CFUNC_DEF("isUtf8", 1, is_utf8),
      JS_CFUNC_DEF("isAscii", 1, is_ascii),
      JS_CFUNC_DEF("writeUtf8", 4, write_utf8),
      JS_CFUNC_MAGIC_DEF("writeLatin1", 4, write_units, 1),
      JS_CFUNC_MAGIC_DEF("writeUtf16", 4, write_units, 2),
      JS_CFUNC_DEF("encodeUtf8", 1, encode_utf8),
      JS_CFUNC_DEF("utf8Length", 1, utf8_length),
  };
  ADD_FUNCTIONS(ctx, native, functions);
}
