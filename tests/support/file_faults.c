/* Preloaded, it spoils writes to the files whose paths start with FAULTY_PATH. FAULT says how:
 *   full       half of each write arrives, and the disk is then full
 *   full-once  the same, for the first write that holds the text FAULTY_TEXT alone
 *   a number   the process gets that signal at the first write
 */
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static int is_faulty(int descriptor) {
  char link[64];
  char path[4096] = {0};
  snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
  const char* start = getenv("FAULTY_PATH");
  return start != NULL && readlink(link, path, sizeof path - 1) > 0 && strncmp(path, start, strlen(start)) == 0;
}

/* How many bytes may be written; -1 for none. */
static long allowed(int descriptor, const void* bytes, size_t count) {
  static int faults;
  static int is_cut;
  const char* fault = getenv("FAULT");
  const char* text = getenv("FAULTY_TEXT");
  if (fault == NULL || !is_faulty(descriptor)) return (long)count;
  if (is_cut) return is_cut = 0, errno = ENOSPC, -1;
  if (text != NULL && memmem(bytes, count, text, strlen(text)) == NULL) return (long)count;
  if (faults++ > 0 && strcmp(fault, "full") != 0) return (long)count;
  is_cut = strncmp(fault, "full", 4) == 0;
  if (!is_cut) kill(getpid(), atoi(fault));
  return (long)(is_cut ? count / 2 : count);
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's are reserved. */
ssize_t write(int descriptor, const void* bytes, size_t count) {
  const long part = allowed(descriptor, bytes, count);
  return part < 0 ? -1 : syscall(SYS_write, descriptor, bytes, part);
}

ssize_t pwrite(int descriptor, const void* bytes, size_t count, off_t offset) {
  const long part = allowed(descriptor, bytes, count);
  return part < 0 ? -1 : syscall(SYS_pwrite64, descriptor, bytes, part, offset);
}

ssize_t pwrite64(int descriptor, const void* bytes, size_t count, off_t offset) {
  return pwrite(descriptor, bytes, count, offset);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
