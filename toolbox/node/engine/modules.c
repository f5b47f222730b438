/* ES modules, a step at a time, as Node's loader drives them. */

/* QuickJS resolves a module's imports as it compiles. They lead to this one until the loader links them. */
static const char placeholder[] = "<unlinked>";

static int do_nothing(JSContext *ctx, JSModuleDef *module) { return 0; }
static void add_placeholder(JSContext *ctx) { JS_NewCModule(ctx, placeholder, do_nothing); }
static char *name_placeholder(JSContext *ctx, const char *from, const char *name, void *unused) { return js_strdup(ctx, placeholder); }

static JSModuleDef *find_placeholder(JSContext *ctx, const char *name, void *unused, JSValueConst attributes) {
  JSAtom atom = JS_NewAtom(ctx, placeholder);
  JSModuleDef *found = js_find_loaded_module_by_name(ctx, atom);
  JS_FreeAtom(ctx, atom);
  return found;
}

static void start_modules(JSContext *ctx) {
  JS_SetModuleLoaderFunc2(ctx->rt, name_placeholder, find_placeholder, NULL, NULL);
  add_placeholder(ctx);
}

/* import.meta is found by the module's name, and should be the newest one's. */
static JSValue adopt_module(JSContext *ctx, JSModuleDef *module, JSAtom name) {
  JS_FreeAtom(ctx, module->module_name);
  module->module_name = JS_DupAtom(ctx, name);
  module->resolved = true;
  struct list_head *first = ctx->loaded_modules.next; /* the placeholder, which is looked for most */
  list_del(&module->link);
  list_add(&module->link, first);
  return handle_of(module);
}

static int evaluate_synthetic(JSContext *ctx, JSModuleDef *module) {
  JSValue result = JS_Call(ctx, module->private_value, JS_UNDEFINED, 0, NULL);
  JS_FreeValue(ctx, result);
  return JS_IsException(result) ? -1 : 0;
}

/* syntheticModule(url, names, evaluate) returns a handle. */
NATIVE(synthetic_module) {
  int64_t count;
  JSModuleDef *module = js_new_module_def(ctx, JS_ValueToAtom(ctx, argv[0]));
  if (!module || JS_GetLength(ctx, argv[1], &count)) return JS_EXCEPTION;
  module->init_func = evaluate_synthetic;
  module->private_value = js_dup(argv[2]);
  module->resolved = true;
  for (int i = 0; i < count; i++) {
    JSValue name = JS_GetPropertyUint32(ctx, argv[1], i);
    JSAtom atom = JS_ValueToAtom(ctx, name);
    bool added = add_export_entry2(ctx, NULL, module, JS_ATOM_NULL, atom, JS_EXPORT_TYPE_LOCAL);
    JS_FreeAtom(ctx, atom);
    JS_FreeValue(ctx, name);
    if (!added) return JS_EXCEPTION;
  }
  return handle_of(module);
}

/* setExport(handle, name, value) reports whether the module has that export. */
NATIVE(set_export) {
  JSAtom name = JS_ValueToAtom(ctx, argv[1]);
  JSExportEntry *entry = find_export_entry(ctx, pointer_of(argv[0]), name);
  JS_FreeAtom(ctx, name);
  if (!entry || !entry->u.local.var_ref) return JS_FALSE;
  set_value(ctx, entry->u.local.var_ref->pvalue, js_dup(argv[2]));
  return JS_TRUE;
}

/* hasExport(handle, name) is for a module that is linked. */
NATIVE(has_export) {
  JSModuleDef *owner;
  JSExportEntry *entry;
  JSAtom name = JS_ValueToAtom(ctx, argv[1]);
  JSResolveResultEnum outcome = js_resolve_export(ctx, &owner, &entry, pointer_of(argv[0]), name);
  JS_FreeAtom(ctx, name);
  return outcome == JS_RESOLVE_RES_EXCEPTION ? JS_EXCEPTION : js_bool(outcome == JS_RESOLVE_RES_FOUND);
}

/* moduleRequests(handle) returns a specifier and attributes for each import. */
NATIVE(module_requests) {
  JSModuleDef *module = pointer_of(argv[0]);
  JSValue list = JS_NewArray(ctx);
  for (int i = 0; i < module->req_module_entries_count; i++) {
    JSReqModuleEntry *request = &module->req_module_entries[i];
    JS_SetPropertyUint32(ctx, list, i, NEW_ARRAY(ctx, JS_AtomToString(ctx, request->module_name), js_dup(request->attributes)));
  }
  return list;
}

/* linkModule(handle, index, handle) says what an import leads to. */
NATIVE(link_module) {
  JSModuleDef *module = pointer_of(argv[0]);
  module->req_module_entries[JS_VALUE_GET_INT(argv[1])].module = pointer_of(argv[2]);
  return JS_UNDEFINED;
}

static bool is_running(JSModuleDef *module) {
  return module->status == JS_MODULE_STATUS_LINKING || module->status == JS_MODULE_STATUS_EVALUATING;
}

NATIVE(instantiate_module) {
  JSModuleDef *module = pointer_of(argv[0]);
  if (module->status != JS_MODULE_STATUS_UNLINKED) return JS_UNDEFINED;
  return js_create_module_function(ctx, module) || js_link_module(ctx, module) ? JS_EXCEPTION : JS_UNDEFINED;
}

NATIVE(evaluate_module) {
  JSModuleDef *module = pointer_of(argv[0]);
  if (module->status == JS_MODULE_STATUS_UNLINKED || is_running(module)) return JS_ThrowTypeError(ctx, "the module is not ready");
  return js_evaluate_module(ctx, module);
}

/* moduleStatus(handle) has V8's numbers. */
NATIVE(module_status) {
  enum { EVALUATED = 4, ERRORED = 5 };
  JSModuleDef *module = pointer_of(argv[0]);
  if (module->eval_has_exception) return js_int32(ERRORED);
  return js_int32(min_int(module->status, EVALUATED));
}

NATIVE(module_error) { return js_dup(((JSModuleDef *)pointer_of(argv[0]))->eval_exception); }
NATIVE(module_awaits) { return js_bool(((JSModuleDef *)pointer_of(argv[0]))->has_tla); }
NATIVE(module_namespace) { return JS_GetModuleNamespace(ctx, pointer_of(argv[0])); }
NATIVE(module_meta) { return JS_GetImportMeta(ctx, pointer_of(argv[0])); }

static void import_dynamically(JSContext *ctx, const char *from, const char *name, JSValue settlers, JSValueConst attributes,
                               void *unused) {
  JSValue referrer = JS_NewString(ctx, from), specifier = JS_NewString(ctx, name);
  discard(CALL_HOOK("import", referrer, specifier, attributes, settlers));
  JS_FreeValues(ctx, referrer, specifier, settlers);
}

static void add_modules(JSContext *ctx, JSValueConst native) {
  JS_SetDynamicImportFunc(ctx->rt, import_dynamically, NULL);
  static const JSCFunctionListEntry functions[] = {
      JS_CFUNC_DEF("syntheticModule", 3, synthetic_module),
      JS_CFUNC_DEF("setExport", 3, set_export),
      JS_CFUNC_DEF("hasExport", 2, has_export),
      JS_CFUNC_DEF("moduleRequests", 1, module_requests),
      JS_CFUNC_DEF("linkModule", 3, link_module),
      JS_CFUNC_DEF("instantiateModule", 1, instantiate_module),
      JS_CFUNC_DEF("evaluateModule", 1, evaluate_module),
      JS_CFUNC_DEF("moduleStatus", 1, module_status),
      JS_CFUNC_DEF("moduleError", 1, module_error),
      JS_CFUNC_DEF("moduleAwaits", 1, module_awaits),
      JS_CFUNC_DEF("moduleNamespace", 1, module_namespace),
      JS_CFUNC_DEF("moduleMeta", 1, module_meta),
  };
  ADD_FUNCTIONS(ctx, native, functions);
}
