/* Stack traces. As in V8, an error notes its frames when it is made, and they become text when its stack is first read. */

static bool traces_as_v8(void) { return engine && !JS_IsUndefined(engine->stack_getter); }

static int frame_limit(JSContext *ctx) {
  enum { MOST_FRAMES = 1000 };
  JSProperty *property;
  JSAtom name = JS_NewAtom(ctx, "stackTraceLimit");
  JSShapeProperty *shape = find_own_property(&property, JS_VALUE_GET_OBJ(ctx->error_ctor), name);
  JS_FreeAtom(ctx, name);
  double limit = 0;
  if (shape && !(shape->flags & JS_PROP_TMASK) && JS_IsNumber(property->u.value)) JS_ToFloat64(ctx, &limit, property->u.value);
  return limit > MOST_FRAMES ? MOST_FRAMES : limit > 0 ? limit : 0;
}

static JSFunctionBytecode *bytecode_of(JSStackFrame *frame) { return frame ? JS_GetFunctionBytecode(frame->cur_func) : NULL; }

static int position_of(JSStackFrame *frame) {
  JSFunctionBytecode *code = bytecode_of(frame);
  return code && frame->cur_pc ? frame->cur_pc - code->byte_code_buf - 1 : 0;
}

static bool is_constructing(JSContext *ctx, JSStackFrame *frame, JSValueConst error) {
  JSFunctionBytecode *code = bytecode_of(frame);
  return code && code->is_derived_class_constructor && JS_OrdinaryIsInstanceOf(ctx, error, frame->cur_func) > 0;
}

static JSStackFrame *first_frame(JSContext *ctx, JSValueConst error, JSValueConst below, int flags) {
  JSStackFrame *frame = ctx->rt->current_stack_frame;
  if (JS_IsFunction(ctx, below)) {
    while (frame && !js_same_value(ctx, frame->cur_func, below)) frame = frame->prev_frame;
    return frame ? frame->prev_frame : NULL;
  }
  if (!frame || !(flags & JS_BACKTRACE_FLAG_SKIP_FIRST_LEVEL)) return frame;
  frame = frame->prev_frame;
  while (!(flags & JS_BACKTRACE_FLAG_FILTER_FUNC) && is_constructing(ctx, frame, error)) frame = frame->prev_frame;
  return frame;
}

/* A trace is the context's global object, the place of a syntax error or null, and then three items for each frame. */
static JSValue capture_trace(JSContext *ctx, JSStackFrame *frame, JSValue place) {
  JSValue trace = NEW_ARRAY(ctx, js_dup(ctx->global_obj), place);
  uint32_t length = 2;
  for (int left = frame_limit(ctx); frame && left > 0; frame = frame->prev_frame, left--) {
    JS_DefinePropertyValueUint32(ctx, trace, length++, js_dup(frame->cur_func), JS_PROP_C_W_E);
    JS_DefinePropertyValueUint32(ctx, trace, length++, js_int32(position_of(frame)), JS_PROP_C_W_E);
    JS_DefinePropertyValueUint32(ctx, trace, length++, js_bool(frame->is_constructor), JS_PROP_C_W_E);
  }
  return trace;
}

static void build_backtrace(JSContext *ctx, JSValueConst error, JSValueConst below, const char *file, int line, int column, int flags) {
  if (!traces_as_v8()) {
    plain_backtrace(ctx, error, below, file, line, column, flags);
    return;
  }
  if (can_store_error_stack(error)) {
    JS_VALUE_GET_OBJ(error)->u.object_data = JS_NULL; /* so it gets no other */
  } else if (!(flags & JS_BACKTRACE_FLAG_FILTER_FUNC)) {
    return;
  }
  JSValue target = js_dup(error), pending = JS_GetException(ctx);
  JSValue place = file ? NEW_ARRAY(ctx, JS_NewString(ctx, file), js_int32(line), js_int32(column)) : JS_NULL;
  JSValue trace = capture_trace(ctx, first_frame(ctx, target, below, flags), place);
  if (!JS_IsException(trace)) {
    JS_DefinePropertyValue(ctx, target, engine->trace_key, trace, JS_PROP_CONFIGURABLE | JS_PROP_WRITABLE);
    JS_DefinePropertyGetSet(ctx, target, JS_ATOM_stack, js_dup(engine->stack_getter), js_dup(engine->stack_setter), JS_PROP_CONFIGURABLE);
  }
  JS_FreeValue(ctx, target);
  JS_Throw(ctx, pending);
}

/* traceWith(key, getter, setter) says where errors keep their traces, and how their stack is read and written. */
NATIVE(trace_with) {
  engine->trace_key = JS_ValueToAtom(ctx, argv[0]);
  engine->stack_getter = js_dup(argv[1]);
  engine->stack_setter = js_dup(argv[2]);
  return JS_UNDEFINED;
}

/* locate(function, position) returns its file, line and column, or null for a function of C. */
NATIVE(locate) {
  JSFunctionBytecode *code = JS_GetFunctionBytecode(argv[0]);
  if (!code) return JS_NULL;
  int column, line = find_line_num(ctx, code, JS_VALUE_GET_INT(argv[1]), &column);
  return NEW_ARRAY(ctx, JS_AtomToString(ctx, code->filename), js_int32(line), js_int32(column));
}

static JSValue throw_not_callable(JSContext *ctx) {
  JSStackFrame *frame = ctx->rt->current_stack_frame;
  if (!traces_as_v8() || !bytecode_of(frame)) return JS_ThrowTypeErrorNotAFunction(ctx);
  JSValue callee = CALL_HOOK("describeCallee", frame->cur_func, js_int32(position_of(frame)));
  const char *text = JS_IsString(callee) ? JS_ToCString(ctx, callee) : NULL;
  discard(callee);
  JS_ThrowTypeError(ctx, "%s is not a function", text ? text : "(intermediate value)");
  JS_FreeCString(ctx, text);
  return JS_EXCEPTION;
}

/* The name says where eval was called, which is where an import() in the code starts from. It is valid until the next call. */
static const char *name_of_evaluated(JSContext *ctx) {
  if (!engine) return "<input>";
  char *name = engine->evaluated_name;
  JSStackFrame *frame = ctx->rt->current_stack_frame;
  while (frame && !bytecode_of(frame)) frame = frame->prev_frame;
  const char *file = frame ? JS_AtomToCString(ctx, bytecode_of(frame)->filename) : NULL;
  if (!file) return "<anonymous>";
  bool is_evaluated = js__strstart(file, "eval at ", NULL);
  snprintf(name, sizeof engine->evaluated_name, is_evaluated ? "%s" : "eval at <anonymous> (%s), <anonymous>", file);
  JS_FreeCString(ctx, file);
  return name;
}

static void add_stack(JSContext *ctx, JSValueConst native) {
  static const JSCFunctionListEntry functions[] = {
      JS_CFUNC_DEF("traceWith", 3, trace_with),
      JS_CFUNC_DEF("locate", 2, locate),
  };
  ADD_FUNCTIONS(ctx, native, functions);
}
