// Fills square matrices so that either triangle is well conditioned, and stands for a positive definite matrix.
KERNEL(GROUP_SIZE)
make_dominant(Size first_group, Size n, Size batch, MATRIX(a)) {
  const Size index = (first_group + group_index()) * GROUP_SIZE + thread_index();
  if (index >= n * n * batch) return;
  const Size row = index % n;
  const Size column = index / n % n;
  const Scalar noise = (Scalar)((unsigned)index * 2654435761U) / 2147483648U - 1;
  MATRIX_OF(a, index / n / n)[row + column * a_ld] = narrow(row == column ? 2 * (Scalar)n : noise);
}
