/* What JavaScript cannot find out about its own values. */

struct bytes bytes_of(JSValueConst value) {
  static uint8_t nothing;
  struct bytes none = {&nothing, 0};
  JSClassID class = JS_GetClassID(value);
  JSObject *object = JS_VALUE_GET_OBJ(value);
  if (class == JS_CLASS_ARRAY_BUFFER || class == JS_CLASS_SHARED_ARRAY_BUFFER) {
    JSArrayBuffer *buffer = object->u.array_buffer;
    return buffer->data ? (struct bytes){buffer->data, buffer->byte_length} : none;
  }
  if (is_typed_array(class)) {
    return object->u.array.count ? (struct bytes){object->u.array.u.ptr, object->u.array.count << typed_array_size_log2(class)} : none;
  }
  if (class != JS_CLASS_DATAVIEW) return (struct bytes){0};
  JSTypedArray *view = object->u.typed_array;
  struct bytes whole = bytes_of(JS_MKPTR(JS_TAG_OBJECT, view->buffer));
  if (view->offset > whole.size) return none;
  size_t rest = whole.size - view->offset;
  return (struct bytes){whole.data + view->offset, view->track_rab ? rest : min_uint32(view->length, rest)};
}

JSValue new_latin1_string(JSContext *ctx, struct bytes text) { return js_new_string8_len(ctx, (char *)text.data, text.size); }

static JSValue has_class(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv, int class) {
  return js_bool(JS_GetClassID(argv[0]) == class);
}

NATIVE(function_kind) {
  JSFunctionBytecode *code = JS_GetFunctionBytecode(argv[0]);
  return js_int32(code ? code->func_kind : JS_FUNC_NORMAL);
}

NATIVE(private_symbol) {
  JSAtom description = JS_ValueToAtom(ctx, argv[0]);
  JSValue symbol = JS_NewSymbolFromAtom(ctx, description, JS_ATOM_TYPE_PRIVATE);
  JS_FreeAtom(ctx, description);
  return symbol;
}

/* proxyParts(value) returns a proxy's target and handler, which are null if it is revoked. */
NATIVE(proxy_parts) {
  JSProxyData *proxy = JS_GetOpaque(argv[0], JS_CLASS_PROXY);
  if (!proxy) return JS_UNDEFINED;
  return proxy->is_revoked ? NEW_ARRAY(ctx, JS_NULL, JS_NULL) : NEW_ARRAY(ctx, js_dup(proxy->target), js_dup(proxy->handler));
}

/* entriesOf(value) returns what a weak collection holds or an iterator has left, as a flat list, and whether those are pairs. */
NATIVE(entries_of) {
  JSClassID class = JS_GetClassID(argv[0]);
  JSValue collection = argv[0];
  JSIteratorKindEnum kind = class == JS_CLASS_WEAKMAP || class == JS_CLASS_MAP ? JS_ITERATOR_KIND_KEY_AND_VALUE : JS_ITERATOR_KIND_KEY;
  JSMapRecord *last = NULL;
  if (class == JS_CLASS_MAP_ITERATOR || class == JS_CLASS_SET_ITERATOR) {
    JSMapIteratorData *iterator = JS_VALUE_GET_OBJ(argv[0])->u.map_iterator_data;
    collection = iterator->obj;
    kind = iterator->kind;
    last = iterator->cur_record;
  }
  JSValue list = JS_NewArray(ctx);
  JSClassID holder = JS_GetClassID(collection);
  if (holder >= JS_CLASS_MAP && holder <= JS_CLASS_WEAKSET) {
    struct list_head *end = &JS_VALUE_GET_OBJ(collection)->u.map_state->records;
    uint32_t length = 0;
    for (struct list_head *link = last ? last->link.next : end->next; link != end; link = link->next) {
      JSMapRecord *record = list_entry(link, JSMapRecord, link);
      if (record->empty) continue;
      JSValue value = holder == JS_CLASS_SET ? record->key : record->value;
      if (kind != JS_ITERATOR_KIND_VALUE) JS_SetPropertyUint32(ctx, list, length++, js_dup(record->key));
      if (kind != JS_ITERATOR_KIND_KEY) JS_SetPropertyUint32(ctx, list, length++, js_dup(value));
    }
  }
  return NEW_ARRAY(ctx, list, js_bool(kind == JS_ITERATOR_KIND_KEY_AND_VALUE));
}

/* namedKeys(array, onlyEnumerable) returns an array's keys that are no indices, without listing those that are. */
NATIVE(named_keys) {
  JSValue list = JS_NewArray(ctx);
  if (!JS_IsObject(argv[0])) return list;
  JSShape *shape = JS_VALUE_GET_OBJ(argv[0])->shape;
  uint32_t length = 0, index;
  for (int i = 0; i < shape->prop_count; i++) {
    JSShapeProperty *property = &get_shape_prop(shape)[i];
    if (!property->atom || JS_AtomIsArrayIndex(ctx, &index, property->atom)) continue;
    if (JS_AtomGetKind(ctx, property->atom) == JS_ATOM_KIND_PRIVATE) continue;
    if (JS_ToBool(ctx, argv[1]) && !(property->flags & JS_PROP_ENUMERABLE)) continue;
    JS_SetPropertyUint32(ctx, list, length++, JS_AtomToValue(ctx, property->atom));
  }
  return list;
}

static void remember_match(JSContext *ctx, JSValueConst pattern, JSValueConst text, int start) {
  if (!engine) return;
  set_value(ctx, &engine->matched_pattern, js_dup(pattern));
  set_value(ctx, &engine->matched_text, js_dup(text));
  engine->matched_at = start;
}

NATIVE(last_match) { return NEW_ARRAY(ctx, js_dup(engine->matched_pattern), js_dup(engine->matched_text), js_int32(engine->matched_at)); }

NATIVE(collect_garbage) {
  JS_RunGC(ctx->rt);
  return JS_UNDEFINED;
}

/* memoryInUse() returns the bytes of the heap that are in use, and those of the whole memory. */
NATIVE(memory_in_use) {
  enum { WASM_PAGE = 64 << 10 };
  return NEW_ARRAY(ctx, js_uint32(ctx->rt->malloc_state.malloc_size), js_float64(__builtin_wasm_memory_size(0) * (double)WASM_PAGE));
}

static void add_values(JSContext *ctx, JSValueConst native) {
#define CLASS_TEST(name, class) JS_CFUNC_MAGIC_DEF(#name, 1, has_class, JS_CLASS_##class)
  static const JSCFunctionListEntry tests[] = {
      CLASS_TEST(isArrayBuffer, ARRAY_BUFFER), CLASS_TEST(isSharedArrayBuffer, SHARED_ARRAY_BUFFER), CLASS_TEST(isDataView, DATAVIEW),
      CLASS_TEST(isBigIntObject, BIG_INT), CLASS_TEST(isBooleanObject, BOOLEAN), CLASS_TEST(isNumberObject, NUMBER),
      CLASS_TEST(isStringObject, STRING), CLASS_TEST(isSymbolObject, SYMBOL),
      CLASS_TEST(isMap, MAP), CLASS_TEST(isSet, SET), CLASS_TEST(isWeakMap, WEAKMAP), CLASS_TEST(isWeakSet, WEAKSET),
      CLASS_TEST(isMapIterator, MAP_ITERATOR), CLASS_TEST(isSetIterator, SET_ITERATOR),
      CLASS_TEST(isDate, DATE), CLASS_TEST(isRegExp, REGEXP), CLASS_TEST(isNativeError, ERROR), CLASS_TEST(isPromise, PROMISE),
      CLASS_TEST(isProxy, PROXY), CLASS_TEST(isModuleNamespaceObject, MODULE_NS), CLASS_TEST(isPlain, OBJECT),
      CLASS_TEST(isGenerator, GENERATOR), CLASS_TEST(isAsyncGenerator, ASYNC_GENERATOR),
      CLASS_TEST(isStrictArguments, ARGUMENTS), CLASS_TEST(isMappedArguments, MAPPED_ARGUMENTS),
  };
  static const JSCFunctionListEntry functions[] = {
      JS_OBJECT_DEF("types", tests, countof(tests), 0),
      JS_CFUNC_DEF("functionKind", 1, function_kind),
      JS_CFUNC_DEF("privateSymbol", 1, private_symbol),
      JS_CFUNC_DEF("proxyParts", 1, proxy_parts),
      JS_CFUNC_DEF("entriesOf", 1, entries_of),
      JS_CFUNC_DEF("namedKeys", 2, named_keys),
      JS_CFUNC_DEF("lastMatch", 0, last_match),
      JS_CFUNC_DEF("collectGarbage", 0, collect_garbage),
      JS_CFUNC_DEF("memoryInUse", 0, memory_in_use),
  };
  ADD_FUNCTIONS(ctx, native, functions);
}
