# The edits to quickjs.c. The build fails if a line changes nothing. engine.c declares what they call.
s/^static void build_backtrace(/static void plain_backtrace(/
s/return JS_ThrowTypeErrorNotAFunction(caller_ctx);/return throw_not_callable(caller_ctx);/
s/source = js_strndup(/source = keep_source(/
s/^        if (b->source)$/        if (is_source_record(b->source)) return recorded_source(ctx, b->source);\n&/
s/\(JS_EvalInternal(ctx, this_obj, str, len, \)"<input>"/\1name_of_evaluated(ctx)/
s/res = perform_promise_then(/res = await_promise(/
s/^        group_name_ptr = lre_get_groupnames(re_bytecode);$/        remember_match(ctx, this_val, str_val, (capture[0] - str_buf) >> shift);\n&/
s/if (JS_DefineGlobalVar(/if (declare_global(/
s/if (JS_DefineGlobalFunction(/if (declare_global_function(/
# The place of a call or of a property is its name, and that of a construction is the word new.
/^static __exception int js_parse_postfix_expr(.*)$/,/^}/ s/^    FuncCallType call_type;/&\n    int line = s->token.line_num, column = s->token.col_num;/
s/^        parse_func_call:$/&\n            if (call_type == FUNC_CALL_NORMAL) line = s->last_line_num, column = s->last_col_num;/
s/^            emit_func_call:$/&\n                emit_source_loc_at(s, line, column);/
/^        parse_property:$/,/^        parse_array_access:$/ s/^                    emit_op(s, OP_get_field);/                    emit_source_loc(s);\n&/
s/^static JSValue JS_CallInternal(JSContext \*caller_ctx, JSValueConst func_obj,$/#include "shortcuts.c"\n&/
s/^        CASE(OP_dup):$/&\n            if (may_be_switch(pc, sp[-1])) { uint8_t *next = after_cases(rt, pc - 1, sp[-1]); if (next >= pc) { pc = next; BREAK; } }/
s/^                    sp\[-2\] = js_bool(\(JS_VALUE_GET_INT(op1) binary_op JS_VALUE_GET_INT(op2)\)); \\$/uint8_t *next = after_branch(pc, \1); if (next) { pc = next; sp -= 2; BREAK; } &/
# A loop of gotos is slower in WebAssembly than a switch.
s/^#define DIRECT_DISPATCH  1/#define DIRECT_DISPATCH  0/
# An error's stack is its first property.
/^static JSValue js_error_constructor(/,/^}/ s/^    if (!JS_IsUndefined(message)) {/    build_backtrace(ctx, obj, JS_UNDEFINED, NULL, 0, 0, JS_BACKTRACE_FLAG_SKIP_FIRST_LEVEL);\n&/
# The commonest errors, in V8's words.
s/"cannot read property '%s' of \(null\|undefined\)"/"Cannot read properties of \1 (reading '%s')"/
s/"cannot set property '%s' of \(null\|undefined\)"/"Cannot set properties of \1 (setting '%s')"/
s/"%s is not initialized"/"Cannot access '%s' before initialization"/
s/JS_ThrowTypeError(ctx, "circular reference")/JS_ThrowTypeError(ctx, "Converting circular structure to JSON")/
s/"invalid array length"/"Invalid array length"/
s/"cannot convert BigInt to number"/"Cannot mix BigInt and other types, use explicit conversions"/
s/"cannot convert symbol to string"/"Cannot convert a Symbol value to a string"/
s/"empty array"/"Reduce of empty array with no initial value"/
s/"expecting hex digit"\|"malformed UTF-8"/"URI malformed"/
s/JS_ThrowTypeErrorReadOnly(ctx, JS_PROP_THROW, [a-z]*);/(JS_ThrowTypeError(ctx, "Assignment to constant variable."), -1);/
s/"'%s' is read-only"/"Cannot assign to read only property '%s' of object '#<Object>'"/
/^static JSValue json_parse_value(.*[^;]$/,/^}/ s/"unexpected token: '%.\*s'",/"Unexpected token '%.*s', the text is not valid JSON",/
s/"() {\\n    \[native code\]\\n}"/"() { [native code] }"/
s/"BigInt are forbidden in JSON.stringify"/"Do not know how to serialize a BigInt"/
s/"Could not find export '%s' in module '%s'"/"The requested module does not provide an export named '%s'%.0s"/
