// Copies an e4m3 operand into bf16, which holds each of its values.

// A work-item writes RUN neighbours. The columns of the copy are padded to whole runs.
KERNEL(GROUP_SIZE)
gemm_widen(Size first_group, Size rows, Size columns, Size batch, MATRIX(from), MATRIX_WITH(unsigned short, to)) {
  const Size runs = CEIL_DIV(rows, RUN);
  const Size index = (first_group + group_index()) * GROUP_SIZE + thread_index();
  const Size line = index / runs;
  const Size row = (index - line * runs) * RUN;
  const Size matrix = line / columns;
  const Size column = line - matrix * columns;
  if (matrix >= batch) return;

  const GLOBAL Element* source = MATRIX_OF(from, matrix) + row + column * from_ld;
  const int inside = (int)SMALLER(rows - row, RUN);
  unsigned pairs[RUN / 2] = {0};
  UNROLL
  for (int e = 0; e < RUN; ++e) {
    if (e < inside) pairs[e / 2] |= bits_of(widen(source[e])) >> 16 << e % 2 * 16;
  }
  const uint4 run = {pairs[0], pairs[1], pairs[2], pairs[3]};
  *(GLOBAL uint4*)(MATRIX_OF(to, matrix) + row + column * to_ld) = run;
}
