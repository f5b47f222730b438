/* setjmp and longjmp, as clang's -enable-emscripten-sjlj calls for them. unwind.pl explains the way from one to the other. */
#include <stdint.h>

/* What a jmp_buf holds. */
struct target {
  void *invocation; /* of the function that called setjmp */
  uint32_t label;   /* which of that function's calls it was */
};

/* The jump that is under way. */
struct target *__THREW__;
int __threwValue;

static int landed_value;

__asm__(".globaltype unwinding, i32\n"
        ".globl unwinding\n"
        "unwinding:\n");

void __wasm_setjmp(struct target *target, uint32_t label, void *invocation) { *target = (struct target){invocation, label}; }

uint32_t __wasm_setjmp_test(struct target *target, void *invocation) { return target->invocation == invocation ? target->label : 0; }

void emscripten_longjmp(struct target *target, int value) {
  __THREW__ = target;
  __threwValue = value ? value : 1;
  __asm__ volatile("i32.const 1\n"
                   "global.set unwinding");
}

void setTempRet0(int value) { landed_value = value; }

int getTempRet0(void) { return landed_value; }
