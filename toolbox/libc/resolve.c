/* Names outside /etc/hosts. No packet leaves the shell: a name that the operator allows gets an address of vsh's relay. */
#define _GNU_SOURCE
#include <netdb.h>
#include <unistd.h>
#include <vsh.h>

#define hidden
#include <network/lookup.h>

/* musl calls this in place of its search through DNS. It returns how many addresses it has found. */
int __vsh_resolve(struct address *found, const char *name, int family) {
  *found = (struct address){.family = AF_INET};
  return family == AF_INET6 || syscall(SYS_vsh_resolve, name, found->addr) ? EAI_NONAME : 1;
}
