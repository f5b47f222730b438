/* The commands perl and prove. */
#include <EXTERN.h>
#include <perl.h>
#include <XSUB.h>

#include <libgen.h>

XS_EXTERNAL(spawn_without_waiting);

/* The build lists the modules that are linked in. */
static void register_modules(void) {
#define MODULE(name, boot) \
  XS_EXTERNAL(boot);       \
  newXS(name, boot, "main.c");
#include "modules.h"
  newXS("Internals::spawn", spawn_without_waiting, "spawn.c");
}

static char **with_script(char *script, int argc, char **argv) {
  char **longer = calloc(argc + 2, sizeof *longer);
  memcpy(longer + 1, argv, argc * sizeof *argv);
  longer[0] = argv[0];
  longer[1] = script;
  return longer;
}

int main(int argc, char **argv) {
  if (strEQ(basename(argv[0]), "prove")) argv = with_script(PRIVLIB_EXP "/prove", argc++, argv);
  PERL_SYS_INIT3(&argc, &argv, &environ);
  PerlInterpreter *interpreter = perl_alloc();
  perl_construct(interpreter);
  PL_perl_destruct_level = 0;
  PL_exit_flags |= PERL_EXIT_DESTRUCT_END;
  if (!perl_parse(interpreter, register_modules, argc, argv, NULL)) perl_run(interpreter);

  /* The handlers need the interpreter. */
  for (int i = 1; PL_sig_name[i]; i++) {
    if (rsignal_state(PL_sig_num[i]) == PL_csighandlerp) rsignal(PL_sig_num[i], (Sighandler_t)SIG_DFL);
  }
  return perl_destruct(interpreter);
}
