// The logarithm of the determinant of L L^T: twice the sum of the logarithms on L's diagonal. A work-group takes one
// matrix, and adds up in a fixed order.

KERNEL(GROUP_SIZE)
logdet(Size first_group, Size n, MATRIX(a), MATRIX(c)) {
  LOCAL_ARRAY Scalar sums[GROUP_SIZE];
  const Size matrix = first_group + group_index();
  Scalar sum = 0;
  for (Size i = thread_index(); i < n; i += GROUP_SIZE) sum += log(MATRIX_OF(a, matrix)[i * (a_ld + 1)]);
  sums[thread_index()] = sum;
  for (unsigned kept = GROUP_SIZE / 2; kept > 0; kept /= 2) {
    group_barrier();
    if (thread_index() < kept) sums[thread_index()] += sums[thread_index() + kept];
  }
  if (thread_index() == 0) *MATRIX_OF(c, matrix) = 2 * sums[0];
}
