/* Each turn of the interpreter's loop is dear in WebAssembly, so these take several instructions in one. */

/* If a conditional jump forward is at pc, this returns where it leads. Others are left to the loop, which checks for a timeout. */
static inline uint8_t *after_branch(uint8_t *pc, bool condition) {
  int size, offset;
  if (*pc == OP_if_false8 || *pc == OP_if_true8) {
    size = 2;
    offset = (int8_t)pc[1];
  } else if (*pc == OP_if_false || *pc == OP_if_true) {
    size = 5;
    offset = get_u32(pc + 1);
  } else {
    return NULL;
  }
  if (offset < 0) return NULL;
  return condition == (*pc == OP_if_true8 || *pc == OP_if_true) ? pc + 1 + offset : pc + size;
}

/* Returns the end of an instruction that pushes an integer, or null. */
static inline uint8_t *after_integer(uint8_t *pc, int *number) {
  if (*pc == OP_push_i8) {
    *number = (int8_t)pc[1];
    return pc + 2;
  }
  if (*pc == OP_push_i16) {
    *number = (int16_t)get_u16(pc + 1);
    return pc + 3;
  }
  *number = *pc - OP_push_0;
  return *pc >= OP_push_minus1 && *pc <= OP_push_7 ? pc + 1 : NULL;
}

static inline bool is_text_of(JSRuntime *rt, JSString *text, JSAtom atom) {
  JSString *other = rt->atom_array[atom];
  return text == other || (text->atom_type != JS_ATOM_TYPE_STRING && text->len == other->len && js_string_eq(text, other));
}

/* A switch is a row of dup, a constant, strict_eq and a jump. From the first dup, this passes over those that it can decide. */
static no_inline uint8_t *after_cases(JSRuntime *rt, uint8_t *pc, JSValueConst value) {
  bool is_string = JS_VALUE_GET_TAG(value) == JS_TAG_STRING;
  while (*pc == OP_dup) {
    int number;
    bool is_atom = is_string && pc[1] == OP_push_atom_value && !__JS_AtomIsTaggedInt(get_u32(pc + 2));
    uint8_t *test = is_atom ? pc + 6 : is_string ? NULL : after_integer(pc + 1, &number);
    if (!test || *test != OP_strict_eq) break;
    bool is_equal = is_atom ? is_text_of(rt, JS_VALUE_GET_STRING(value), get_u32(pc + 2)) : JS_VALUE_GET_INT(value) == number;
    uint8_t *next = after_branch(test + 1, is_equal);
    if (!next) break;
    pc = next;
  }
  return pc;
}

static inline bool may_be_switch(uint8_t *pc, JSValueConst value) {
  if (JS_VALUE_GET_TAG(value) == JS_TAG_STRING) return *pc == OP_push_atom_value;
  return JS_VALUE_GET_TAG(value) == JS_TAG_INT && *pc >= OP_push_minus1 && *pc <= OP_push_i16;
}
