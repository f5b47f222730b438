/* The contexts of node:vm. The global object of one shows a sandbox's properties in front of the language's own. */

struct sandboxed {
  JSValue sandbox, builtins;
};

static JSClassID sandboxed_class;

static struct sandboxed *parts_of(JSValueConst global) { return JS_GetOpaque(global, sandboxed_class); }

static int sandboxed_get(JSContext *ctx, JSPropertyDescriptor *found, JSValueConst global, JSAtom name) {
  struct sandboxed *parts = parts_of(global);
  int exists = JS_GetOwnProperty(ctx, found, parts->sandbox, name);
  if (!exists) exists = JS_GetOwnProperty(ctx, found, parts->builtins, name);
  if (exists) return exists;
  /* What the sandbox inherits is seen too, unless every object has it. */
  if (JS_HasProperty(ctx, parts->builtins, name)) return false;
  exists = JS_HasProperty(ctx, parts->sandbox, name);
  if (exists <= 0 || !found) return exists;
  *found = (JSPropertyDescriptor){JS_PROP_C_W_E, JS_GetProperty(ctx, parts->sandbox, name), JS_UNDEFINED, JS_UNDEFINED};
  return JS_IsException(found->value) ? -1 : true;
}

static int sandboxed_names(JSContext *ctx, JSPropertyEnum **names, uint32_t *count, JSValueConst global) {
  enum { ALL = JS_GPN_STRING_MASK | JS_GPN_SYMBOL_MASK };
  struct sandboxed *parts = parts_of(global);
  JSPropertyEnum *others;
  uint32_t other_count;
  if (JS_GetOwnPropertyNames(ctx, names, count, parts->sandbox, ALL)) return -1;
  if (JS_GetOwnPropertyNames(ctx, &others, &other_count, parts->builtins, ALL)) return -1;
  JSPropertyEnum *all = js_realloc(ctx, *names, (*count + other_count + 1) * sizeof *all);
  for (uint32_t i = 0; all && i < other_count; i++) {
    if (JS_GetOwnProperty(ctx, NULL, parts->sandbox, others[i].atom)) continue;
    all[(*count)++] = (JSPropertyEnum){.atom = JS_DupAtom(ctx, others[i].atom)};
  }
  JS_FreePropertyEnum(ctx, others, other_count);
  *names = all;
  return all ? 0 : -1;
}

static int sandboxed_delete(JSContext *ctx, JSValueConst global, JSAtom name) {
  int deleted = JS_DeleteProperty(ctx, parts_of(global)->sandbox, name, 0);
  return deleted > 0 ? JS_DeleteProperty(ctx, parts_of(global)->builtins, name, 0) : deleted;
}

static int sandboxed_define(JSContext *ctx, JSValueConst global, JSAtom name, JSValueConst value, JSValueConst getter, JSValueConst setter,
                            int flags) {
  JSValue sandbox = parts_of(global)->sandbox;
  int describes = flags & (JS_PROP_HAS_CONFIGURABLE | JS_PROP_HAS_WRITABLE | JS_PROP_HAS_ENUMERABLE | JS_PROP_HAS_GET | JS_PROP_HAS_SET);
  if (!describes) return JS_SetPropertyInternal(ctx, sandbox, name, js_dup(value), flags & (JS_PROP_THROW | JS_PROP_THROW_STRICT));
  return JS_DefineProperty(ctx, sandbox, name, value, getter, setter, flags);
}

/* QuickJS looks for a declared variable only among a global object's ordinary properties, so it would declare one twice. */
static int declare_global(JSContext *ctx, JSAtom name, int flags) {
  bool is_lexical = flags & DEFINE_GLOBAL_LEX_VAR;
  if (!is_lexical && parts_of(ctx->global_obj)) {
    JSValue sandbox = parts_of(ctx->global_obj)->sandbox;
    int exists = sandboxed_get(ctx, NULL, ctx->global_obj, name);
    return (exists ? exists : JS_SetProperty(ctx, sandbox, name, JS_UNDEFINED)) < 0 ? -1 : 0;
  }
  return JS_DefineGlobalVar(ctx, name, flags);
}

static int declare_global_function(JSContext *ctx, JSAtom name, JSValueConst function, int flags) {
  if (!parts_of(ctx->global_obj)) return JS_DefineGlobalFunction(ctx, name, function, flags);
  return JS_SetProperty(ctx, parts_of(ctx->global_obj)->sandbox, name, js_dup(function)) < 0 ? -1 : 0;
}

static JSContext *context_of(JSValueConst handle) { return JS_IsNumber(handle) ? pointer_of(handle) : engine->main; }

/* newContext() returns a handle and its global object. */
NATIVE(new_context) {
  JSContext *made = JS_NewContext(ctx->rt);
  if (!made) return JS_ThrowOutOfMemory(ctx);
  reseed(made);
  add_placeholder(made);
  return NEW_ARRAY(ctx, handle_of(made), js_dup(made->global_obj));
}

/* contextify(handle, sandbox) */
NATIVE(contextify) {
  JSContext *inner = context_of(argv[0]);
  struct sandboxed *parts = js_malloc(ctx, sizeof *parts);
  JSValue global = JS_NewObjectProtoClass(inner, inner->class_proto[JS_CLASS_OBJECT], sandboxed_class);
  if (!parts || JS_IsException(global)) return JS_EXCEPTION;
  *parts = (struct sandboxed){js_dup(argv[1]), inner->global_obj};
  JS_SetOpaque(global, parts);
  JS_SetProperty(inner, parts->builtins, JS_ATOM_globalThis, js_dup(global));
  inner->global_obj = global;
  return JS_UNDEFINED;
}

static int should_stop(JSContext *ctx, void *unused) {
  end_worker_if_asked();
  return engine->deadline && js__hrtime_ns() > engine->deadline;
}

/* callWithin(milliseconds, function, late) returns what the function does, or late if it had to be stopped. */
NATIVE(call_within) {
  JSRuntime *rt = ctx->rt;
  double milliseconds;
  if (JS_ToFloat64(ctx, &milliseconds, argv[0])) return JS_EXCEPTION;
  uint64_t own = js__hrtime_ns() + milliseconds * 1e6, outer = engine->deadline;
  bool is_first = !outer || own < outer;
  if (is_first) engine->deadline = own;
  JSValue result = JS_Call(ctx, argv[1], JS_UNDEFINED, 0, NULL);
  engine->deadline = outer;
  if (!is_first || !JS_IsException(result) || !JS_IsUncatchableError(rt->current_exception)) return result;
  discard(result);
  return js_dup(argv[2]);
}

static void add_contexts(JSContext *ctx, JSValueConst native) {
  static JSClassExoticMethods methods = {sandboxed_get, sandboxed_names, sandboxed_delete, sandboxed_define};
  JS_NewClass(ctx->rt, JS_NewClassID(ctx->rt, &sandboxed_class), &(JSClassDef){"Object", .exotic = &methods});
  static const JSCFunctionListEntry functions[] = {
      JS_CFUNC_DEF("newContext", 0, new_context),
      JS_CFUNC_DEF("contextify", 2, contextify),
      JS_CFUNC_DEF("callWithin", 3, call_within),
  };
  ADD_FUNCTIONS(ctx, native, functions);
}
