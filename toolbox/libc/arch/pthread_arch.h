extern uintptr_t __vsh_thread_pointer;

static inline uintptr_t __get_tp(void) { return __vsh_thread_pointer; }
