/* CPython's entry point, with the call that starts children and no writing of __pycache__. */
#include <Python.h>

/* Returns the items of a tuple of bytes, which keeps owning them. */
static char **to_strings(PyObject *tuple) {
  Py_ssize_t count = PyTuple_GET_SIZE(tuple);
  char **strings = PyMem_Calloc(count + 1, sizeof *strings);
  if (!strings) return (char **)PyErr_NoMemory();
  for (Py_ssize_t i = 0; i < count; i++) {
    if (PyBytes_AsStringAndSize(PyTuple_GET_ITEM(tuple, i), &strings[i], NULL) < 0) {
      PyMem_Free(strings);
      return NULL;
    }
  }
  return strings;
}

static PyObject *py_spawn(PyObject *module, PyObject *call) {
  const char *file, *dir, *fds;
  PyObject *args, *entries, *result = NULL;
  Py_ssize_t size;
  if (!PyArg_ParseTuple(call, "yO!Oyy#", &file, &PyTuple_Type, &args, &entries, &dir, &fds, &size)) return NULL;
  char **argv = to_strings(args), **env = argv && PyTuple_Check(entries) ? to_strings(entries) : NULL;
  if (!PyErr_Occurred()) {
    pid_t pid = spawn(file, argv, env, dir, (const int *)fds, size / sizeof(int));
    result = pid < 0 ? PyErr_SetFromErrno(PyExc_OSError) : PyLong_FromLong(pid);
  }
  PyMem_Free(argv);
  PyMem_Free(env);
  return result;
}

static PyObject *init_vsh(void) {
  static PyMethodDef methods[] = {{"spawn", py_spawn, METH_VARARGS, "spawn(file, args, env, dir, packed_fds) -> pid"}, {0}};
  static PyModuleDef module = {PyModuleDef_HEAD_INIT, .m_name = "_vsh", .m_methods = methods};
  return PyModuleDef_Init(&module);
}

int main(int argc, char **argv) {
  PyConfig config;
  PyImport_AppendInittab("_vsh", init_vsh);
  PyConfig_InitPythonConfig(&config);
  config.write_bytecode = 0;
  PyStatus status = PyConfig_SetBytesArgv(&config, argc, argv);
  if (!PyStatus_Exception(status)) status = Py_InitializeFromConfig(&config);
  if (PyStatus_Exception(status)) Py_ExitStatusException(status);
  return Py_RunMain();
}
