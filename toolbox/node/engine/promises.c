/* Microtasks, rejections, and the hooks by which node:async_hooks follows promises. */

static void report_rejection(JSContext *ctx, JSValueConst promise, JSValueConst reason, bool is_handled, void *unused) {
  JSValue pending = JS_GetException(ctx);
  discard(CALL_HOOK("rejection", js_bool(is_handled), promise, reason));
  JS_Throw(ctx, pending);
}

static void report_promise(JSContext *ctx, JSPromiseHookType type, JSValueConst promise, JSValueConst parent, void *unused) {
  if (!JS_IsFunction(ctx, engine->promise_hooks[type])) return;
  JSValue pending = JS_GetException(ctx);
  discard(JS_Call(ctx, engine->promise_hooks[type], JS_UNDEFINED, 2, (JSValueConst[]){promise, parent}));
  JS_Throw(ctx, pending);
}

/* setPromiseHooks(init, before, after, settled) */
NATIVE(set_promise_hooks) {
  bool any = false;
  for (size_t i = 0; i < countof(engine->promise_hooks); i++) {
    set_value(ctx, &engine->promise_hooks[i], js_dup(argv[i]));
    any |= JS_IsFunction(ctx, argv[i]);
  }
  JS_SetPromiseHook(ctx->rt, any ? report_promise : NULL, NULL);
  return JS_UNDEFINED;
}

/* While there are hooks, what follows an await belongs to a promise of its own, as what follows a then does. */
static int await_promise(JSContext *ctx, JSValueConst promise, JSValueConst *handlers, JSValueConst *capability) {
  JSRuntime *rt = ctx->rt;
  if (!rt->promise_hook || !JS_IsUndefined(capability[0])) return perform_promise_then(ctx, promise, handlers, capability);
  JSValue own[2];
  JSValueLink link = {rt->parent_promise, promise};
  rt->parent_promise = &link;
  JSValue follower = JS_NewPromiseCapability(ctx, own);
  rt->parent_promise = link.next;
  if (JS_IsException(follower)) return -1;
  int result = perform_promise_then(ctx, promise, handlers, own);
  JS_FreeValues(ctx, follower, own[0], own[1]);
  return result;
}

/* Returns the promise that the next job will settle, or undefined. */
static JSValue next_promise(JSRuntime *rt) {
  JSJobEntry *job = list_entry(rt->job_list.next, JSJobEntry, link);
  if (job->job_func != promise_reaction_job || JS_GetClassID(job->argv[0]) != JS_CLASS_PROMISE_RESOLVE_FUNCTION) return JS_UNDEFINED;
  return js_dup(JS_VALUE_GET_OBJ(job->argv[0])->u.promise_function_data->promise);
}

/* It throws what a task throws, and leaves the later tasks. A call from within a task does nothing. */
NATIVE(run_microtasks) {
  if (engine->runs_microtasks) return JS_UNDEFINED;
  engine->runs_microtasks = true;
  JSRuntime *rt = ctx->rt;
  JSStackFrame *caller = rt->current_stack_frame;
  rt->current_stack_frame = NULL; /* a task's traces do not go on into the event loop */
  int outcome = 1;
  while (outcome > 0 && !list_empty(&rt->job_list)) {
    JSContext *used;
    JSValue promise = rt->promise_hook ? next_promise(rt) : JS_UNDEFINED;
    if (JS_IsObject(promise)) report_promise(ctx, JS_PROMISE_HOOK_BEFORE, promise, JS_UNDEFINED, NULL);
    outcome = JS_ExecutePendingJob(rt, &used);
    if (JS_IsObject(promise)) report_promise(ctx, JS_PROMISE_HOOK_AFTER, promise, JS_UNDEFINED, NULL);
    JS_FreeValue(ctx, promise);
  }
  rt->current_stack_frame = caller;
  engine->runs_microtasks = false;
  return outcome < 0 ? JS_EXCEPTION : JS_UNDEFINED;
}

/* callAlone(function, self, ...arguments) leaves its callers out of traces. */
NATIVE(call_alone) {
  JSStackFrame *caller = ctx->rt->current_stack_frame;
  ctx->rt->current_stack_frame = NULL;
  JSValue result = JS_Call(ctx, argv[0], argv[1], max_int(argc - 2, 0), argv + 2);
  ctx->rt->current_stack_frame = caller;
  return result;
}

/* promiseDetails(promise) returns its state and its result. */
NATIVE(promise_details) { return NEW_ARRAY(ctx, js_int32(JS_PromiseState(ctx, argv[0])), JS_PromiseResult(ctx, argv[0])); }

NATIVE(mark_handled) {
  JS_PromiseMarkAsHandled(ctx, argv[0]);
  return JS_UNDEFINED;
}

static void add_promises(JSContext *ctx, JSValueConst native) {
  JS_SetHostPromiseRejectionTracker(ctx->rt, report_rejection, NULL);
  static const JSCFunctionListEntry functions[] = {
      JS_CFUNC_DEF("setPromiseHooks", 4, set_promise_hooks),
      JS_CFUNC_DEF("runMicrotasks", 0, run_microtasks),
      JS_CFUNC_DEF("callAlone", 2, call_alone),
      JS_CFUNC_DEF("promiseDetails", 1, promise_details),
      JS_CFUNC_DEF("markHandled", 1, mark_handled),
  };
  ADD_FUNCTIONS(ctx, native, functions);
}
