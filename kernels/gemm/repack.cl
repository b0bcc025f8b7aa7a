// Copies an operand into aligned and padded columns, as it lies or turned.

#define RUN (16 / (int)sizeof(Element))
#define SQUARE 32

typedef struct __attribute__((aligned(16))) {
  Element values[RUN];
} Run;

// A work-item writes 16 bytes.
KERNEL(GROUP_SIZE)
gemm_repack(Size first_group, Size rows, Size columns, Size batch, MATRIX(from), MATRIX(to)) {
  const Size runs = CEIL_DIV(rows, RUN);
  const Size index = (first_group + group_index()) * GROUP_SIZE + thread_index();
  const Size line = index / runs;
  const Size row = (index - line * runs) * RUN;
  const Size matrix = line / columns;
  const Size column = line - matrix * columns;
  await_earlier_work();
  if (matrix >= batch) return;

  const GLOBAL Element* source = MATRIX_OF(from, matrix) + row + column * from_ld;
  const int inside = (int)SMALLER(rows - row, RUN);
  Run run;
  UNROLL
  for (int e = 0; e < RUN; ++e) run.values[e] = e < inside ? source[e] : 0;
  *(GLOBAL Run*)(MATRIX_OF(to, matrix) + row + column * to_ld) = run;
}

// A work-group turns one square. `rows` and `columns` are the source's.
KERNEL(GROUP_SIZE)
gemm_turn(Size first_group, Size rows, Size columns, MATRIX(from), MATRIX(to)) {
  LOCAL_ARRAY Element square[SQUARE][SQUARE + 1];
  const Size down = CEIL_DIV(rows, SQUARE);
  const Size across = CEIL_DIV(columns, SQUARE);
  const Size group = first_group + group_index();
  const Size row = group % down * SQUARE;
  const Size column = group / down % across * SQUARE;
  const Size matrix = group / down / across;
  const unsigned height = (unsigned)SMALLER(rows - row, SQUARE);
  const unsigned width = (unsigned)SMALLER(columns - column, SQUARE);
  const GLOBAL Element* source = MATRIX_OF(from, matrix) + row + column * from_ld;
  GLOBAL Element* target = MATRIX_OF(to, matrix) + column + row * to_ld;
  await_earlier_work();

  UNROLL
  for (unsigned first = 0; first < SQUARE * SQUARE; first += GROUP_SIZE) {
    const unsigned i = (first + thread_index()) % SQUARE;
    const unsigned j = (first + thread_index()) / SQUARE;
    square[j][i] = i < height && j < width ? source[i + j * from_ld] : 0;
  }
  group_barrier();
  UNROLL
  for (unsigned first = 0; first < SQUARE * SQUARE; first += GROUP_SIZE) {
    const unsigned j = (first + thread_index()) % SQUARE;
    const unsigned i = (first + thread_index()) / SQUARE;
    if (i < height && j < CEIL_DIV(width, RUN) * RUN) target[j + i * to_ld] = square[j][i];
  }
}
