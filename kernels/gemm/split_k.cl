// Adds up the sums of the slices of k, always in the same order.

// A work-item takes RUN neighbouring rows. Where C is small, `ways` work-items share the slices of a run.
KERNEL(GROUP_SIZE)
gemm_add_slices(Size first_group, Size m, Size n, Size batch, Size slices, unsigned ways, Value alpha,
                const GLOBAL Number* parts, Value beta, MATRIX_C(c), int uplo EPILOGUE_PARAMETERS) {
  LOCAL_ARRAY Number shared[GROUP_SIZE * RUN];
  const unsigned runs = GROUP_SIZE / ways;
  const unsigned way = thread_index() / runs;
  const Size ld = CEIL_DIV(m, 4) * 4;
  const Size index = ((first_group + group_index()) * runs + thread_index() % runs) * RUN;
  const Size matrix = index / (ld * n);
  const Size within = index - matrix * ld * n;
  const Size column = within / ld;
  const Size row = within - column * ld;
  const bool needed = matrix < batch && row < m && touches(uplo, row, row + RUN - 1, column, column);
  await_earlier_work();
  let_later_work_start();

  // Several are read at a time, as the reads are what takes long.
  Number sums[RUN] = {0};
  for (Size first = way; needed && first < slices; first += 4 * ways) {
    Number part[4][RUN] = {{0}};
    UNROLL
    for (int s = 0; s < 4; ++s) {
      const Size slice = first + s * ways;
      if (slice < slices) read_scratch(part[s], parts + (matrix * slices + slice) * ld * n + within, RUN);
    }
    UNROLL
    for (int e = 0; e < RUN; ++e)
      sums[e] = plus(sums[e], plus(plus(part[0][e], part[1][e]), plus(part[2][e], part[3][e])));
  }
  write_local(shared + thread_index() * RUN, sums, RUN);
  group_barrier();

  for (unsigned other = 1; way == 0 && other < ways; ++other) {
    Number part[RUN];
    read_local(part, shared + (other * runs + thread_index()) * RUN, RUN);
    UNROLL
    for (int e = 0; e < RUN; ++e) sums[e] = plus(sums[e], part[e]);
  }
  UNROLL
  for (int e = 0; e < RUN; ++e) {
    if (way == 0 && needed && row + e < m && is_written(uplo, row + e, column)) {
      store_c(MATRIX_OF(c, matrix) + row + e + column * c_ld, EPILOGUE_AT(matrix, row, column), sums[e], e, 0,
              uplo != FULL && row + e == column);
    }
  }
}
