/* A layer of a network through a plan: Y = X W^T + bias, on row-major matrices in host memory. */
#include <stdio.h>
#include <stdlib.h>
#include <tilefit/tilefit.h>

static void check(tilefit_status status) {
  if (status == TILEFIT_SUCCESS) return;
  fprintf(stderr, "failed: %s\n", tilefit_last_error());
  exit(1);
}

int main(void) {
  const float x[2][3] = {{1, 2, 3}, {4, 5, 6}};
  const float w[2][3] = {{1, 0, 0}, {0, 1, 1}};
  const float bias[2] = {10, 20};
  float y[2][2];
  tilefit_handle handle = NULL;
  check(tilefit_create_host(&handle, NULL, NULL));

  tilefit_desc desc = NULL;
  check(tilefit_desc_create(&desc, "gemm"));
  check(tilefit_desc_set_int(desc, "m", 2));
  check(tilefit_desc_set_int(desc, "n", 2));
  check(tilefit_desc_set_int(desc, "k", 3));
  check(tilefit_desc_set_text(desc, "layout", "row_major"));
  check(tilefit_desc_set_text(desc, "transb", "T"));
  check(tilefit_desc_set_text(desc, "bias", "column"));
  tilefit_plan plan = NULL;
  check(tilefit_plan_create(handle, desc, &plan)); /* Chooses, compiles and checks. */

  const tilefit_binding data[] = {{"a", x}, {"b", w}, {"c", y}, {"bias", bias}};
  check(tilefit_execute(plan, data, 4, NULL));
  printf("%g %g\n%g %g\n", y[0][0], y[0][1], y[1][0], y[1][1]);

  tilefit_plan_destroy(plan);
  tilefit_desc_destroy(desc);
  tilefit_destroy(handle);
  return 0;
}
