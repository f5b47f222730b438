/* The worker that compiles sources for the host's cache. The host puts its memory back before each
 * job, so nothing is freed. It has no files, and where it fails, the guest that asked does the work. */
#include <Python.h>
#include <marshal.h>
#include <vsh.h>

static void start_compiler(void) {
  PyConfig config;
  PyConfig_InitIsolatedConfig(&config);
  config._init_main = 0;
  config.use_hash_seed = 1;
  if (PyStatus_Exception(Py_InitializeFromConfig(&config))) _Exit(1);
}

static PyObject *compile(const char *source, int optimize, const char *on_warning) {
  PyObject *warnings = PyImport_ImportModule("_warnings");
  PyObject *filter = Py_BuildValue("sOOOi", on_warning, Py_None, PyExc_Warning, Py_None, 0);
  if (!warnings || PyList_Insert(PyObject_GetAttrString(warnings, "filters"), 0, filter)) return NULL;
  PyObject *code = Py_CompileStringExFlags(source, "<source>", Py_file_input, &_PyCompilerFlags_INIT, optimize);
  PyErr_Clear();
  return code ? PyMarshal_WriteObjectToString(code, Py_MARSHAL_VERSION) : NULL;
}

_Noreturn void compile_for_host(void) {
  enum { ROOM_FOR_CALLS = 4096 };
  static const char *result;
  static size_t result_size;
  static int is_noisy, optimize;
  start_compiler();
  PyGC_Disable();
  for (;;) {
    char *lowest_in_use = (char *)__builtin_frame_address(0) - ROOM_FOR_CALLS;
    size_t size = syscall(SYS_vsh_next_job, result, result_size, is_noisy, lowest_in_use, &optimize);
    char *source = calloc(size + 1, 1);
    syscall(SYS_vsh_take_result, source);
    if (strlen(source) < size) continue;
    PyObject *bytes = compile(source, optimize, "error");
    is_noisy = !bytes;
    if (is_noisy) bytes = compile(source, optimize, "ignore");
    if (!bytes) continue;
    result = PyBytes_AS_STRING(bytes);
    result_size = PyBytes_GET_SIZE(bytes);
  }
}
