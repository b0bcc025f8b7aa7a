/* Loads each library that it is given privately, and prints what its `multiply` gives. "close" unloads the latest. */
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

int main(int count, char** words) {
  void* plugin = NULL;
  for (int i = 1; i < count; ++i) {
    if (strcmp(words[i], "close") == 0) {
      if (plugin == NULL || dlclose(plugin) != 0) return 1;
      printf("%s ", dlopen(words[i - 1], RTLD_NOW | RTLD_NOLOAD) == NULL ? "gone" : "kept");
      continue;
    }
    plugin = dlopen(words[i], RTLD_NOW | RTLD_LOCAL);
    if (plugin == NULL) return 1;
    double (*multiply)(void) = NULL;
    *(void**)&multiply = dlsym(plugin, "multiply");
    printf("%g ", multiply());
  }
  return 0;
}
