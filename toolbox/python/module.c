/* The module _vsh: the calls that vsh offers beside Linux's. */
#include <Python.h>
#include <fcntl.h>
#include <marshal.h>
#include <signal.h>
#include <vsh.h>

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

static PyObject *spawn(PyObject *module, PyObject *call) {
  extern char **environ;
  struct vsh_spawn request = {0};
  PyObject *args, *entries, *result = NULL;
  Py_ssize_t fds_size;
  int restore_signals;
  if (!PyArg_ParseTuple(call, "yO!Oyy#iip", &request.file, &PyTuple_Type, &args, &entries, &request.dir, &request.fds, &fds_size,
                        &request.flags, &request.group, &restore_signals)) {
    return NULL;
  }
  char **argv = to_strings(args);
  char **env = argv && PyTuple_Check(entries) ? to_strings(entries) : NULL;
  if (!PyErr_Occurred()) {
    request.argv = argv;
    request.env = env ? env : environ;
    request.fd_count = fds_size / sizeof(int);
    if (restore_signals) request.default_signals = 1ULL << (SIGPIPE - 1) | 1ULL << (SIGXFSZ - 1);
    pid_t pid = vsh_spawn(&request);
    result = pid < 0 ? PyErr_SetFromErrno(PyExc_OSError) : PyLong_FromLong(pid);
  }
  PyMem_Free(argv);
  PyMem_Free(env);
  return result;
}

static PyObject *kept_code(PyObject *module, PyObject *call) {
  PyObject *path;
  int optimize;
  if (!PyArg_ParseTuple(call, "O&i", PyUnicode_FSConverter, &path, &optimize)) return NULL;
  int fd = open(PyBytes_AS_STRING(path), O_RDONLY);
  Py_DECREF(path);
  if (fd < 0) Py_RETURN_NONE;
  long size = syscall(SYS_vsh_derive, fd, optimize);
  close(fd);
  if (size < 0) Py_RETURN_NONE;
  char *data = PyMem_Malloc(size);
  if (!data) return PyErr_NoMemory();
  syscall(SYS_vsh_take_result, data);
  PyObject *code = PyMarshal_ReadObjectFromString(data, size);
  PyMem_Free(data);
  return code;
}

static PyObject *relay_certificate(PyObject *module, PyObject *unused) {
  char pem[4096];
  long size = syscall(SYS_vsh_relay_certificate, pem, sizeof pem);
  return size < 0 ? PyErr_SetFromErrno(PyExc_OSError) : PyUnicode_FromStringAndSize(pem, size);
}

PyObject *init_vsh_module(void) {
  static PyMethodDef methods[] = {
      {"spawn", spawn, METH_VARARGS, "spawn(file, args, env, dir, packed_fds, flags, group, restore_signals) -> pid"},
      {"kept_code", kept_code, METH_VARARGS, "kept_code(path, optimize) -> the source file's code, or None"},
      {"relay_certificate", relay_certificate, METH_NOARGS, "relay_certificate() -> PEM, or nothing if the relay is not in use"},
      {0},
  };
  static PyModuleDef module = {PyModuleDef_HEAD_INIT, .m_name = "_vsh", .m_methods = methods};
  return PyModuleDef_Init(&module);
}
