#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>
#include <wasi/api.h>

int main(void) {
  int file = open("file", O_WRONLY | O_APPEND);
  int appended = !!(fcntl(file, F_GETFL) & O_APPEND);
  write(file, "end", 3);
  fcntl(file, F_SETFL, 0);
  lseek(file, 0, SEEK_SET);
  write(file, "N", 1);
  printf("appends %d, then %d\n", appended, !!(fcntl(file, F_GETFL) & O_APPEND));

  int folder = open("folder", O_RDONLY | O_DIRECTORY);
  printf("seek %lld\n", lseek(folder, 0, SEEK_END));
  __wasi_fdstat_t state;
  __wasi_fd_t again;
  if (__wasi_fd_fdstat_get(folder, &state)) return 1;
  __wasi_rights_t rights = state.fs_rights_base;
  printf("lists %d, writes %d\n", !!(rights & __WASI_RIGHTS_FD_READDIR), !!(rights & __WASI_RIGHTS_FD_WRITE));
  printf("reopened %d\n", !__wasi_path_open(folder, 0, ".", 0, rights, state.fs_rights_inheriting, 0, &again));
}
