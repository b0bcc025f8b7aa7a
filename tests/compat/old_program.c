/* Built against the header of release 0.1.0, in released/. It prepares and makes each of that release's calls. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <tilefit/tilefit.h>

static void check(tilefit_status status) {
  if (status == TILEFIT_SUCCESS) return;
  puts(tilefit_last_error());
  exit(1);
}

static tilefit_matrix two_rows(const double* data) { return tilefit_host_matrix(data, 2, 0); }
static void print(const char* name, const double* x) { printf("%s %.4g %.4g\n", name, x[0], x[1]); }

int main(void) {
  const tilefit_layout layout = TILEFIT_COLUMN_MAJOR;
  const tilefit_transpose plain = TILEFIT_NO_TRANS;
  const double one = 1;
  const double zero = 0;
  const double l[4] = {2, 1, 0, 3};
  double a[4] = {0};
  double b[2] = {0};
  int32_t pivot = -1;
  const tilefit_matrix info = tilefit_host_matrix(&pivot, 1, 0);
  tilefit_handle h = NULL;
  check(tilefit_create_host(&h, "cpu", NULL));

  check(tilefit_prepare_gemm(h, TILEFIT_F64, layout, plain, plain, 2, 1, 2, two_rows(l), two_rows(l), two_rows(b), 1));
  check(tilefit_gemm(h, TILEFIT_F64, layout, plain, plain, 2, 1, 2, &one, two_rows(l), two_rows(l), &zero, two_rows(b),
                     1, NULL));
  print("gemm", b);
  check(tilefit_prepare_trsm(h, TILEFIT_F64, layout, TILEFIT_LEFT, TILEFIT_LOWER, plain, TILEFIT_NON_UNIT, 2, 1,
                             two_rows(l), two_rows(b), 1));
  check(tilefit_trsm(h, TILEFIT_F64, layout, TILEFIT_LEFT, TILEFIT_LOWER, plain, TILEFIT_NON_UNIT, 2, 1, &one,
                     two_rows(l), two_rows(b), 1, NULL));
  print("trsm", b);
  check(tilefit_prepare_potrs(h, TILEFIT_F64, layout, TILEFIT_LOWER, 2, 1, two_rows(l), two_rows(b), 1));
  check(tilefit_potrs(h, TILEFIT_F64, layout, TILEFIT_LOWER, 2, 1, two_rows(l), two_rows(b), 1, NULL));
  print("potrs", b);
  check(tilefit_prepare_syrk(h, TILEFIT_F64, layout, TILEFIT_LOWER, plain, 2, 2, two_rows(l), two_rows(a), 1));
  check(
      tilefit_syrk(h, TILEFIT_F64, layout, TILEFIT_LOWER, plain, 2, 2, &one, two_rows(l), &zero, two_rows(a), 1, NULL));
  print("syrk", a);
  b[0] = 6;
  b[1] = 12;
  check(tilefit_prepare_posv(h, TILEFIT_F64, layout, TILEFIT_LOWER, 2, 1, two_rows(a), two_rows(b), 1));
  check(tilefit_posv(h, TILEFIT_F64, layout, TILEFIT_LOWER, 2, 1, two_rows(a), two_rows(b), info, 1, NULL));
  print("posv", b);
  check(tilefit_prepare_logdet(h, TILEFIT_F64, 2, two_rows(a), two_rows(b), 1));
  check(tilefit_logdet(h, TILEFIT_F64, 2, two_rows(a), two_rows(b), 1, NULL));
  printf("det %.4g\n", exp(b[0]));
  check(tilefit_prepare_herk(h, TILEFIT_C64, layout, TILEFIT_LOWER, plain, 1, 1, two_rows(l), two_rows(b), 1));
  check(
      tilefit_herk(h, TILEFIT_C64, layout, TILEFIT_LOWER, plain, 1, 1, &one, two_rows(l), &zero, two_rows(b), 1, NULL));
  print("herk", b);
  a[3] = -1;
  check(tilefit_prepare_potrf(h, TILEFIT_F64, layout, TILEFIT_LOWER, 2, two_rows(a), 1));
  check(tilefit_potrf(h, TILEFIT_F64, layout, TILEFIT_LOWER, 2, two_rows(a), info, 1, NULL));

  const char* origin = NULL;
  check(tilefit_query(h, TILEFIT_QUERY_ORIGIN, &origin));
  printf("info %d %s\n", (int)pivot, origin);
  tilefit_destroy(h);
  return 0;
}
