/* Taking the interpreter apart costs a short script a sixth of its time, and the host frees the memory anyway.
 * So that is left out if no code would run in the course of it. This is asked after atexit, with the standard streams flushed. */
#define Py_BUILD_CORE
#include <Python.h>
#include <internal/pycore_interp.h>

enum { STREAMS = 3, LAYERS = 3 };

struct survey {
  PyObject *flushed[STREAMS * LAYERS];
  int is_quiet;
};

static int has_own_method(PyObject *object, const char *name) {
  PyObject *method = PyObject_GetAttrString(object, name);
  int is_own = method && PyCFunction_Check(method) && PyCFunction_GET_SELF(method) == object &&
               !strcmp(((PyCFunctionObject *)method)->m_ml->ml_name, name);
  Py_XDECREF(method);
  PyErr_Clear();
  return is_own;
}

/* Whether an object is a stream of that type, whose methods nobody has replaced. */
static int is_plain(PyObject *object, const char *type) {
  return object && PyType_HasFeature(Py_TYPE(object), Py_TPFLAGS_IMMUTABLETYPE) && !strcmp(Py_TYPE(object)->tp_name, type) &&
         has_own_method(object, "flush") && has_own_method(object, "close");
}

/* Returns a borrowed reference, as the outer layer keeps its own. */
static PyObject *inner_layer(PyObject *outer, const char *name) {
  PyObject *inner = PyObject_GetAttrString(outer, name);
  Py_XDECREF(inner);
  PyErr_Clear();
  return inner;
}

static void note_layers(PyObject **layers, const char *name, const char *buffer_type) {
  PyObject *layer = PySys_GetObject(name);
  if (!is_plain(layer, "_io.TextIOWrapper")) return;
  *layers++ = layer;
  layer = inner_layer(layer, "buffer");
  if (is_plain(layer, buffer_type)) {
    *layers++ = layer;
    layer = inner_layer(layer, "raw");
  }
  if (is_plain(layer, "_io.FileIO")) *layers = layer;
}

/* The caches of abstract classes hold classes by weak references, whose callback only tidies the cache. */
static int calls_back(PyWeakReference *reference) {
  PyObject *callback = reference->wr_callback;
  return callback && !(PyCFunction_Check(callback) && !strcmp(((PyCFunctionObject *)callback)->m_ml->ml_name, "_destroy"));
}

/* Returns whether to go on. */
static int look_at(PyObject *object, void *argument) {
  struct survey *survey = argument;
  PyTypeObject *type = Py_TYPE(object);
  if (type->tp_finalize || type->tp_del) {
    survey->is_quiet = 0;
    for (size_t i = 0; i < Py_ARRAY_LENGTH(survey->flushed); i++) survey->is_quiet |= object == survey->flushed[i];
  } else if (PyWeakref_Check(object)) {
    survey->is_quiet = !calls_back((PyWeakReference *)object);
  }
  return survey->is_quiet;
}

static int is_watched(PyInterpreterState *interpreter) {
  const PyConfig *config = &interpreter->config;
  int reports = config->verbose || config->malloc_stats || config->warnoptions.length || interpreter->gc.debug;
  return reports || interpreter->audit_hooks || PyList_GET_SIZE(interpreter->gc.callbacks) || PyList_GET_SIZE(interpreter->gc.garbage);
}

int vsh_can_skip_teardown(void) {
  struct survey survey = {.is_quiet = 1};
  if (is_watched(PyInterpreterState_Get())) return 0;
  note_layers(survey.flushed, "stdin", "_io.BufferedReader");
  note_layers(survey.flushed + LAYERS, "stdout", "_io.BufferedWriter");
  note_layers(survey.flushed + 2 * LAYERS, "stderr", "_io.BufferedWriter");
  PyUnstable_GC_VisitObjects(look_at, &survey);
  return survey.is_quiet;
}
