/* With MARK, a BLAS whose dgemm writes that number. With CALLS, code that calls dgemm and gives what it wrote. */
/* NOLINTBEGIN(readability-identifier-naming): BLAS's names. */
typedef const void* In;
void dgemm_(In, In, In, In, In, In, In, In, In, In, In, double*, In);

#ifdef MARK
void dgemm_(In transa, In transb, In m, In n, In k, In alpha, In a, In lda, In b, In ldb, In beta, double* c, In ldc) {
  *c = transa && transb && m && n && k && alpha && a && lda && b && ldb && beta && ldc ? MARK : 0;
}
#endif
/* NOLINTEND(readability-identifier-naming) */

#ifdef CALLS
double multiply(void) {
  const int one = 1;
  const double nine = 9;
  double product = 0;
  dgemm_("N", "N", &one, &one, &one, &nine, &nine, &one, &nine, &one, &nine, &product, &one);
  return product;
}
#endif
