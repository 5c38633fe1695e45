// Preloaded into a program, this sets its wall clock ahead by as many seconds as the symbolic link
// $CLOCK_SHIFT says at that moment. Clocks that cannot be set stay as they are.
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
int clock_gettime(clockid_t clock, struct timespec* now) {
  if (syscall(SYS_clock_gettime, clock, now) != 0) return -1;
  const char* link = clock == CLOCK_REALTIME ? getenv("CLOCK_SHIFT") : NULL;
  char seconds[24] = {0};
  if (link != NULL && syscall(SYS_readlinkat, -1, link, seconds, sizeof seconds - 1) > 0) {
    now->tv_sec += strtol(seconds, NULL, 10);
  }
  return 0;
}
