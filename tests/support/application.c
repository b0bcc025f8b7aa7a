/* An application that loads libtilefit itself, multiplies two 16 x 16 matrices of ones, and prints what ran.
 * Usage: tilefit-test-application LIBRARY [WORD...]
 *   nobody    gives up root, once the library is loaded
 *   locale    takes the environment's locale, and prints 1234.5 in it first
 *   careless  returns without destroying its handle
 *   unload    unloads the library at the end
 */
#include <dlfcn.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tilefit/tilefit.h>
#include <unistd.h>

enum { order = 16, nobody = 65534 };

#define CALL(name) ((__typeof__(name)*)dlsym(library, #name))

static void require(int holds, const char* what) {
  if (holds) return;
  fprintf(stderr, "failed: %s\n", what);
  exit(1);
}

static int has(char** words, const char* wanted) {
  while (*words != NULL && strcmp(*words, wanted) != 0) ++words;
  return *words != NULL;
}

static void multiply(void* library, tilefit_handle handle) {
  float ones[order * order];
  float product[order * order] = {0};
  for (int i = 0; i < order * order; ++i) ones[i] = 1;
  const tilefit_matrix a = tilefit_host_matrix(ones, order, 0);
  const float zero = 0;
  require(
      CALL(tilefit_gemm)(handle, TILEFIT_F32, TILEFIT_COLUMN_MAJOR, TILEFIT_NO_TRANS, TILEFIT_NO_TRANS, order, order,
                         order, ones, a, a, &zero, tilefit_host_matrix(product, order, 0), 1, NULL) == TILEFIT_SUCCESS,
      "the call");
  for (int i = 0; i < order * order; ++i) require(product[i] == order, "the product");
}

int main(int count, char** words) {
  void* library = count > 1 ? dlopen(words[1], RTLD_NOW) : NULL;
  require(library != NULL, "loading the library");
  if (has(words, "nobody") && geteuid() == 0) require(setgid(nobody) == 0 && setuid(nobody) == 0, "giving up root");
  if (has(words, "locale")) {
    require(setlocale(LC_ALL, "") != NULL, "setting the locale");
    printf("%'.1f\n", 1234.5);
  }

  tilefit_handle handle = NULL;
  require(CALL(tilefit_create_host)(&handle, "cpu", NULL) == TILEFIT_SUCCESS, "making a handle");
  multiply(library, handle);
  const tilefit_query_key keys[] = {TILEFIT_QUERY_ORIGIN, TILEFIT_QUERY_KERNEL, TILEFIT_QUERY_CONFIG};
  for (size_t i = 0; i < sizeof keys / sizeof *keys; ++i) {
    const char* text = NULL;
    require(CALL(tilefit_query)(handle, keys[i], &text) == TILEFIT_SUCCESS, "a query");
    puts(text);
  }

  if (!has(words, "careless")) CALL(tilefit_destroy)(handle);
  if (has(words, "unload")) require(dlclose(library) == 0, "unloading the library");
  return 0;
}
