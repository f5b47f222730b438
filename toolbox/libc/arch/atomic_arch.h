/* One thread runs at a time, and it is interrupted only at a call or a loop. So code with neither is atomic. */
#define a_barrier() __asm__ __volatile__("" ::: "memory")
#define a_crash() __builtin_trap()

#define a_cas a_cas
static inline int a_cas(volatile int *place, int expected, int wanted) {
  a_barrier();
  int found = *place;
  if (found == expected) *place = wanted;
  a_barrier();
  return found;
}
