/* Compiling. The bytecode of a file comes from the host's cache, which a sealed second instance of this program fills. */

enum kind { SCRIPT, MODULE, COMMONJS, BUILTIN };

static const char *const wrappers[] = {
    [SCRIPT] = "",
    [MODULE] = "",
    [COMMONJS] = "(function (exports, require, module, __filename, __dirname) {\n",
    [BUILTIN] = "(function (exports, require, module, process, internalBinding, primordials) {\n",
};

/* QuickJS copies the text of each function, and so a bundle's many times over. One from a file has this in place of it. */
struct source_record {
  char mark;
  uint32_t file, offset, size;
};

enum { RECORD_MARK = 1 };

/* The files that records refer to. Those of Node's library cannot change, and are read only when their text is asked for. */
struct source_file {
  struct bytes text;
  char *path;
};

static char *keep_source(JSContext *ctx, const char *start, size_t size) {
  size_t offset = engine ? (uint8_t *)start - engine->recorded.data : 0;
  if (!engine || offset >= engine->recorded.size) return js_strndup(ctx, start, size);
  struct source_record *record = js_mallocz(ctx, sizeof *record);
  if (!record) return NULL;
  record->mark = RECORD_MARK;
  record->offset = offset;
  record->size = size;
  return (char *)record;
}

static bool is_source_record(const char *source) { return source && *source == RECORD_MARK; }

/* Its data is null on failure. */
static struct bytes read_whole(JSContext *ctx, int fd) {
  struct stat info;
  if (fstat(fd, &info)) return (struct bytes){0};
  struct bytes content = {js_malloc_rt(ctx->rt, info.st_size + 1), info.st_size};
  if (content.data && pread(fd, content.data, content.size, 0) == content.size) return content;
  js_free(ctx, content.data);
  return (struct bytes){0};
}

static struct bytes read_path(JSContext *ctx, const char *path) {
  int fd = open(path, O_RDONLY);
  struct bytes content = read_whole(ctx, fd);
  close(fd);
  return content;
}

static JSValue recorded_source(JSContext *ctx, const char *source) {
  const struct source_record *record = (const void *)source;
  struct source_file *file = &engine->source_files[record->file];
  if (!file->text.data) file->text = read_path(ctx, file->path);
  if (record->offset + record->size > file->text.size) return JS_ThrowInternalError(ctx, "the function's source cannot be read");
  return JS_NewStringLen(ctx, (char *)file->text.data + record->offset, record->size);
}

static JSFunctionBytecode *top_function(JSValueConst code) {
  return JS_VALUE_GET_PTR(JS_IsModule(code) ? ((JSModuleDef *)JS_VALUE_GET_PTR(code))->func_obj : code);
}

/* Tells a function, and all within it, which file they are from. */
static void assign_file(JSContext *ctx, JSFunctionBytecode *function, JSAtom name, uint32_t file) {
  JSAtom before = function->filename;
  function->filename = JS_DupAtom(ctx, name);
  JS_FreeAtom(ctx, before);
  if (is_source_record(function->source)) {
    ((struct source_record *)function->source)->file = file;
    function->source_len = sizeof(struct source_record);
  }
  for (int i = 0; i < function->cpool_count; i++) {
    JSValue constant = function->cpool[i];
    if (JS_VALUE_GET_TAG(constant) == JS_TAG_FUNCTION_BYTECODE) assign_file(ctx, JS_VALUE_GET_PTR(constant), name, file);
  }
}

/* The wrapper of a file needs no text, and the function around that has none. */
static void forget_wrapper(JSContext *ctx, JSFunctionBytecode *top) {
  for (int i = 0; i < top->cpool_count; i++) {
    if (JS_VALUE_GET_TAG(top->cpool[i]) != JS_TAG_FUNCTION_BYTECODE) continue;
    JSFunctionBytecode *wrapper = JS_VALUE_GET_PTR(top->cpool[i]);
    js_free(ctx, wrapper->source);
    wrapper->source = NULL;
    wrapper->source_len = 0;
  }
}

static JSValue compile_text(JSContext *ctx, struct bytes text, const char *name, enum kind kind, int line, bool with_records) {
  const char *wrapper = wrappers[kind], *end = *wrapper ? "\n})" : "";
  size_t start = strlen(wrapper), size = start + text.size + strlen(end);
  char *whole = js_malloc(ctx, size + 1);
  if (!whole) return JS_EXCEPTION;
  strcpy(mempcpy(mempcpy(whole, wrapper, start), text.data, text.size), end);
  if (*wrapper && !strncmp(whole + start, "#!", 2)) memcpy(whole + start, "//", 2);

  engine->recorded = (struct bytes){(uint8_t *)whole + start, with_records ? text.size : 0};
  int flags = JS_EVAL_FLAG_COMPILE_ONLY | (kind == MODULE ? JS_EVAL_TYPE_MODULE : JS_EVAL_TYPE_GLOBAL);
  JSValue code = JS_EvalInternal(ctx, ctx->global_obj, whole, size, name, *wrapper ? line - 1 : line, flags, -1);
  engine->recorded.size = 0;
  js_free(ctx, whole);
  if (*wrapper && !JS_IsException(code)) forget_wrapper(ctx, top_function(code));
  return code;
}

/* Bytecode does not hold the attributes of imports. */
static bool has_attributes(JSValueConst code) {
  JSModuleDef *module = JS_VALUE_GET_PTR(code);
  for (int i = 0; JS_IsModule(code) && i < module->req_module_entries_count; i++) {
    if (!JS_IsUndefined(module->req_module_entries[i].attributes)) return true;
  }
  return false;
}

/* The host puts this instance's memory back before each job, so nothing is freed. Where it fails, the guest that asked does the work. */
_Noreturn void compile_for_host(void) {
  enum { ROOM_FOR_CALLS = 4096 };
  static struct bytes result;
  static int kind;
  JSContext *ctx = start_engine(JS_NewRuntime());
  JS_SetGCThreshold(ctx->rt, -1);
  for (;;) {
    char *lowest_in_use = (char *)__builtin_frame_address(0) - ROOM_FOR_CALLS;
    struct bytes text = {.size = syscall(SYS_vsh_next_job, result.data, result.size, false, lowest_in_use, &kind)};
    text.data = malloc(text.size + 1);
    syscall(SYS_vsh_take_result, text.data);
    JSValue code = kind >= SCRIPT && kind <= BUILTIN ? compile_text(ctx, text, "", kind, 1, true) : JS_EXCEPTION;
    /* That a file has no bytecode is a result too, of one byte. */
    result = (struct bytes){(uint8_t *)"", 1};
    if (JS_IsException(code) || has_attributes(code)) continue;
    assign_file(ctx, top_function(code), JS_ATOM_empty_string, 0);
    result.data = JS_WriteObject(ctx, &result.size, code, JS_WRITE_OBJ_BYTECODE);
  }
}

/* Returns the host's bytecode for an open file, or undefined. */
static JSValue kept_code(JSContext *ctx, int fd, enum kind kind) {
  static pthread_mutex_t asking; /* the host holds one result for all threads */
  pthread_mutex_lock(&asking);
  long size = syscall(SYS_vsh_derive, fd, kind);
  uint8_t *data = size > 1 ? malloc(size) : NULL;
  if (data) syscall(SYS_vsh_take_result, data);
  pthread_mutex_unlock(&asking);
  if (!data) return JS_UNDEFINED;
  JSValue code = JS_ReadObject(ctx, data, size, JS_READ_OBJ_BYTECODE);
  free(data);
  return code;
}

static bool same_bytes(struct bytes a, struct bytes b) { return a.size == b.size && !memcmp(a.data, b.data, a.size); }

/* Returns the bytecode of a file if that holds the expected text, or any text if none is expected. Else it returns undefined. */
static JSValue code_of_file(JSContext *ctx, const char *path, struct bytes expected, enum kind kind, JSAtom name) {
  struct stat info;
  struct source_file file = {0};
  JSValue code = JS_UNDEFINED;
  int needed = engine->source_file_count + 1;
  if (js_resize_array(ctx, (void **)&engine->source_files, sizeof file, &engine->source_file_capacity, needed)) return JS_EXCEPTION;
  if (stat(path, &info) || !S_ISREG(info.st_mode) || (expected.data && info.st_size != expected.size)) return code;
  int fd = open(path, O_RDONLY);
  code = kept_code(ctx, fd, kind);
  if (expected.data) file.text = read_whole(ctx, fd);
  close(fd);
  if (JS_IsUndefined(code) || JS_IsException(code) || !same_bytes(file.text, expected)) {
    js_free(ctx, file.text.data);
    if (!JS_IsException(code)) JS_FreeValue(ctx, code);
    return JS_IsException(code) ? code : JS_UNDEFINED;
  }
  if (!expected.data) file.path = js_strdup(ctx, path);
  engine->source_files[engine->source_file_count] = file;
  assign_file(ctx, top_function(code), name, engine->source_file_count++);
  return code;
}

static JSValue compile_path(JSContext *ctx, const char *path, const char *name, enum kind kind) {
  struct bytes text = read_path(ctx, path);
  if (!text.data) return JS_ThrowPlainError(ctx, "%s cannot be read", path);
  JSValue code = compile_text(ctx, text, name, kind, 1, false);
  js_free(ctx, text.data);
  return code;
}

static const char *optional_string(JSContext *ctx, JSValueConst value, size_t *size) {
  return JS_IsString(value) ? JS_ToCStringLen(ctx, size, value) : NULL;
}

static JSValue run_bound(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv, int magic, JSValueConst *code) {
  JSContext *realm = top_function(*code)->realm;
  return JS_EvalFunction(realm, js_dup(*code));
}

/* compile(text, path, name, kind, line, context) takes a text, the path of a file, or both if the file may hold that text.
 * It returns the handle of a module, a function that runs a script, or the wrapper of any other kind. */
NATIVE(compile) {
  JSContext *realm = context_of(argv[5]);
  struct bytes text = {0};
  text.data = (uint8_t *)optional_string(ctx, argv[0], &text.size);
  const char *path = optional_string(ctx, argv[1], NULL), *name = JS_ToCString(ctx, argv[2]);
  JSAtom name_atom = JS_ValueToAtom(ctx, argv[2]);
  enum kind kind = JS_VALUE_GET_INT(argv[3]);
  int line;
  JS_ToInt32(ctx, &line, argv[4]);

  JSValue code = path ? code_of_file(realm, path, text, kind, name_atom) : JS_UNDEFINED;
  if (JS_IsUndefined(code)) code = text.data ? compile_text(realm, text, name, kind, line, false) : compile_path(realm, path, name, kind);
  JS_FreeCString(ctx, (char *)text.data);
  JS_FreeCString(ctx, path);
  JS_FreeCString(ctx, name);

  JSValue result = code;
  if (JS_IsModule(code)) {
    result = adopt_module(realm, JS_VALUE_GET_PTR(code), name_atom);
  } else if (!JS_IsException(code) && kind == SCRIPT) {
    result = JS_NewCFunctionData(ctx, run_bound, 0, 0, 1, &code);
    JS_FreeValue(ctx, code);
  } else if (!JS_IsException(code)) {
    result = JS_EvalFunction(realm, code);
  }
  JS_FreeAtom(ctx, name_atom);
  return result;
}

static void add_code(JSContext *ctx, JSValueConst native) {
  static const JSCFunctionListEntry functions[] = {
      JS_CFUNC_DEF("compile", 6, compile),
      JS_PROP_INT32_DEF("SCRIPT", SCRIPT, 0),
      JS_PROP_INT32_DEF("MODULE", MODULE, 0),
      JS_PROP_INT32_DEF("COMMONJS", COMMONJS, 0),
      JS_PROP_INT32_DEF("BUILTIN", BUILTIN, 0),
  };
  ADD_FUNCTIONS(ctx, native, functions);
}
