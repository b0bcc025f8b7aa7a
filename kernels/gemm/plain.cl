// GEMM with one work-item for each element of C. It needs nothing of a device, and with k = 0 it only scales C.

KERNEL(GROUP_SIZE)
gemm_plain(Size first_group, Size m, Size n, Size k, Size batch, Value alpha, MATRIX(a), int a_along_k,
           int conjugates_a, MATRIX(b), int b_along_k, int conjugates_b, Value beta, MATRIX_C(c),
           int uplo EPILOGUE_PARAMETERS
#if defined(VARIABLE)
           ,
           const GLOBAL Product* schedule
#endif
) {
  const Size index = (first_group + group_index()) * GROUP_SIZE + thread_index();
#if defined(VARIABLE)
  if (index >= schedule[batch].first_item) return;
  const Size matrix = matrix_of_item(schedule, (int)batch, index);
  const Product own = schedule[matrix];
  const Size row = own.row + (index - own.first_item) % (own.m - own.row);
  const Size column = own.column + (index - own.first_item) / (own.m - own.row);
  const Size first_k = own.first_k;
  k = own.k;
#else
  const Size row = index % m;
  const Size column = index / m % n;
  const Size matrix = index / m / n;
  const Size first_k = 0;
  if (matrix >= batch || !is_written(uplo, row, column)) return;
#endif

  const Size a_first = a_offset + matrix * a_stride + (a_along_k ? row * a_ld : row);
  const Size b_first = b_offset + matrix * b_stride + (b_along_k ? column * b_ld : column);
  const Size a_step = a_along_k ? 1 : a_ld;
  const Size b_step = b_along_k ? 1 : b_ld;
  Number sum = number(0);
  for (Size p = first_k; p < k; ++p) {
    sum = plus(sum, times(conjugate_if(conjugates_a, widen(a[a_first + p * a_step])),
                          conjugate_if(conjugates_b, widen(b[b_first + p * b_step]))));
  }
  store_c(MATRIX_OF(c, matrix) + row + column * c_ld, EPILOGUE_AT(matrix, row, column), sum, 0, 0,
          uplo != FULL && row == column);
}
