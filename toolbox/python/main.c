/* CPython's entry point. It is also pip's, and with no arguments it is the host's worker that compiles sources. */
#include <Python.h>

#include "frozen_modules.h" /* from freeze.py */

PyObject *init_vsh_module(void);
_Noreturn void compile_for_host(void);

static void check(PyStatus status) {
  if (PyStatus_Exception(status)) Py_ExitStatusException(status);
}

/* Turns "pip ARG..." into "python3 -P -m pip ARG...". */
static void spell_out_pip(int *argc, char ***argv) {
  static char *const start[] = {"/usr/bin/python3", "-P", "-m", "pip"};
  const char *slash = strrchr(**argv, '/');
  if (strncmp(slash ? slash + 1 : **argv, "pip", strlen("pip"))) return;
  char **all = malloc(sizeof start + *argc * sizeof *all);
  memcpy(all, start, sizeof start);
  memcpy(all + Py_ARRAY_LENGTH(start), *argv + 1, *argc * sizeof *all);
  *argc += Py_ARRAY_LENGTH(start) - 1;
  *argv = all;
}

int main(int argc, char **argv) {
  if (argc == 0) compile_for_host();
  spell_out_pip(&argc, &argv);
  PyImport_FrozenModules = frozen_modules;
  PyImport_AppendInittab("_vsh", init_vsh_module);

  PyConfig config;
  PyConfig_InitPythonConfig(&config);
  config.write_bytecode = 0; /* the host keeps it, outside the workspace */
  check(PyConfig_SetBytesArgv(&config, argc, argv));
  /* A virtual environment that was made on the host names the host's Python as its base. */
  check(PyConfig_SetString(&config, &config.home, L"/usr"));
  check(PyConfig_SetString(&config, &config.base_executable, L"/usr/bin/python3"));
  check(Py_InitializeFromConfig(&config));
  return Py_RunMain();
}
