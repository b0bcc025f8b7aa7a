/* Prints all that calls of order 5 leave behind, legal and illegal ones. INTEGER is its libraries' integer. */
#include <setjmp.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

typedef INTEGER Integer;
enum { order = 5, row_major = 101, no_transpose = 111, lower = 122, non_unit = 131 };

/* NOLINTBEGIN(readability-identifier-naming): BLAS's names. */
void dgemm_(const char*, const char*, const Integer*, const Integer*, const Integer*, const double*, const double*,
            const Integer*, const double*, const Integer*, const double*, double*, const Integer*, size_t, size_t);
void dpotrf_(const char*, const Integer*, double*, const Integer*, Integer*, size_t);
void dposv_(const char*, const Integer*, const Integer*, double*, const Integer*, double*, const Integer*, Integer*,
            size_t);
void dtrtri_(const char*, const char*, const Integer*, double*, const Integer*, Integer*, size_t, size_t);
void dtrtrs_(const char*, const char*, const char*, const Integer*, const Integer*, const double*, const Integer*,
             double*, const Integer*, Integer*, size_t, size_t, size_t);
void cblas_dtrsv(int, int, int, int, Integer, const double*, Integer, double*, Integer);
void cblas_dgemm(int, int, int, Integer, Integer, Integer, double, const double*, Integer, const double*, Integer,
                 double, double*, Integer);

static jmp_buf* escape(void) {
  static jmp_buf place;
  return &place;
}

/* For dgemm it does not return, as in R. */
void xerbla_(const char* name, const Integer* position, size_t length) {
  printf("xerbla '%.*s' %lld\n", (int)length, name, (long long)*position);
  if (name[1] == 'G') longjmp(*escape(), 1);
}
/* NOLINTEND(readability-identifier-naming) */

static void fill(double* matrix) {
  for (int i = 0; i < order * order; ++i)
    matrix[i] = i % (order + 1) == 0 ? 3 : 1.0 / (2 + i % order + div(i, order).quot);
}

static void print(const char* name, const double* matrix, Integer info) {
  printf("%s %lld:", name, (long long)info);
  for (int i = 0; i < order * order; ++i) printf(" %a", matrix[i]);
  puts("");
}

int main(void) {
  static double a[order * order];
  static double c[order * order];
  const Integer n = order;
  const Integer negative = -1;
  const Integer zero = 0;
  const double one = 1;
  fill(a);
  if (setjmp(*escape()) == 0) dgemm_("N", "N", &negative, &n, &n, &one, a, &n, a, &n, &one, c, &n, 1, 1);
  dgemm_("N", "T", &n, &n, &n, &one, a, &n, a, &n, &one, c, &n, 1, 1);
  print("dgemm", c, 0);
  /* With 64 bits, the lower half of this leading dimension alone would be illegal. */
  const Integer wide = (Integer)1 << (sizeof(Integer) == 8 ? 32 : 8);
  cblas_dgemm(row_major, no_transpose, no_transpose, 1, n, n, 1, a, wide, a, n, 1, c, wide);
  print("cblas_dgemm", c, 0);
  cblas_dtrsv(row_major, lower, no_transpose, non_unit, n, a, n, c, -2);
  print("cblas_dtrsv", c, 0);

  const Integer* const orders[] = {&n, &zero, &negative};
  for (int i = 0; i < 3; ++i) {
    Integer info = -99;
    fill(a);
    dpotrf_("L", orders[i], a, &n, &info, 1);
    print("dpotrf", a, info);
    info = -99;
    fill(a);
    dposv_("U", orders[i], &n, a, &n, c, &n, &info, 1);
    print("dposv", c, info);
    info = -99;
    dtrtrs_("U", "T", "N", orders[i], &n, a, &n, c, &n, &info, 1, 1, 1);
    print("dtrtrs", c, info);
    info = -99;
    dtrtri_("U", "N", orders[i], a, &n, &info, 1, 1);
    print("dtrtri", a, info);
  }
  return 0;
}
