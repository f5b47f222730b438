/* Foreign calls for ctypes. No library can be loaded, so there are only two kinds of function to call:
 * ctypes' own helpers, which take two or three words and return one, and callbacks written in Python. */
#include <ffi.h>
#include <stdint.h>
#include <stdlib.h>

#define DESCRIBE(name, c_type, kind) ffi_type ffi_type_##name = {sizeof(c_type), _Alignof(c_type), FFI_TYPE_##kind}
DESCRIBE(void, char, VOID);
DESCRIBE(float, float, FLOAT);
DESCRIBE(double, double, DOUBLE);
DESCRIBE(longdouble, long double, LONGDOUBLE);
DESCRIBE(pointer, void *, POINTER);
DESCRIBE(uint8, uint8_t, UINT8);
DESCRIBE(sint8, int8_t, SINT8);
DESCRIBE(uint16, uint16_t, UINT16);
DESCRIBE(sint16, int16_t, SINT16);
DESCRIBE(uint32, uint32_t, UINT32);
DESCRIBE(sint32, int32_t, SINT32);
DESCRIBE(uint64, uint64_t, UINT64);
DESCRIBE(sint64, int64_t, SINT64);

ffi_status ffi_prep_cif(ffi_cif *cif, ffi_abi abi, unsigned count, ffi_type *result, ffi_type **arguments) {
  *cif = (ffi_cif){count, arguments, result};
  return FFI_OK;
}

void ffi_call(ffi_cif *cif, void (*function)(void), void *result, void **arguments) {
  /* A function's address is a small index into a table, and a callback's is that of its closure. */
  extern char __heap_base;
  if ((char *)function >= &__heap_base) {
    ffi_closure *closure = (ffi_closure *)function;
    closure->handler(closure->cif, result, arguments, closure->data);
    return;
  }
  ffi_arg **words = (ffi_arg **)arguments;
  if (cif->count == 2) *(ffi_arg *)result = ((ffi_arg (*)(ffi_arg, ffi_arg))function)(*words[0], *words[1]);
  else if (cif->count == 3) *(ffi_arg *)result = ((ffi_arg (*)(ffi_arg, ffi_arg, ffi_arg))function)(*words[0], *words[1], *words[2]);
  else __builtin_trap();
}

void *ffi_closure_alloc(size_t size, void **code) { return *code = malloc(size); }
void ffi_closure_free(void *closure) { free(closure); }

ffi_status ffi_prep_closure_loc(ffi_closure *closure, ffi_cif *cif, ffi_handler *handler, void *data, void *code) {
  *closure = (ffi_closure){cif, handler, data};
  return FFI_OK;
}
