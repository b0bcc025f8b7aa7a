/* Calls BLAS as any program does. Linking tilefit::blas is all that it knows of tilefit. */
#include <stdio.h>

void dgemm_(const char* transa, const char* transb, const int* m, const int* n, const int* k, const double* alpha,
            const double* a, const int* lda, const double* b, const int* ldb, const double* beta, double* c,
            const int* ldc);

int main(void) {
  const double a[] = {1, 2, 3, 4};
  const double one = 1;
  const double zero = 0;
  const int n = 2;
  double c[4];
  dgemm_("N", "N", &n, &n, &n, &one, a, &n, a, &n, &zero, c, &n);
  printf("%g %g\n%g %g\n", c[0], c[2], c[1], c[3]);
  return 0;
}
