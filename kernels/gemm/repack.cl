// Copies an operand into aligned and padded columns, as it lies or turned.

#define RUN (16 / (int)sizeof(Element))
#define SQUARE 32

typedef struct __attribute__((aligned(16))) {
  Element values[RUN];
} Run;

FUNCTION void repack(Size group, Size rows, Size columns, Size batch, MATRIX(from), MATRIX(to)) {
  const Size runs = CEIL_DIV(rows, RUN);
  const Size index = group * GROUP_SIZE + thread_index();
  const Size line = index / runs;
  const Size row = (index - line * runs) * RUN;
  const Size matrix = line / columns;
  const Size column = line - matrix * columns;
  await_earlier_work();
  let_later_work_start();
  if (matrix >= batch) return;

  const GLOBAL Element* source = MATRIX_OF(from, matrix) + row + column * from_ld;
  const int inside = (int)SMALLER(rows - row, RUN);
  Run run;
  UNROLL
  for (int e = 0; e < RUN; ++e) run.values[e] = e < inside ? source[e] : 0;
  *(GLOBAL Run*)(MATRIX_OF(to, matrix) + row + column * to_ld) = run;
}

#define PASSED(name) name, name##_offset, name##_ld, name##_stride

// A work-item writes 16 bytes. The first `a_groups` work-groups copy A, and the others B.
KERNEL(GROUP_SIZE)
gemm_repack(Size first_group, Size a_groups, Size a_rows, Size a_columns, Size a_batch, MATRIX(a), MATRIX(a_copy),
            Size b_rows, Size b_columns, Size b_batch, MATRIX(b), MATRIX(b_copy)) {
  const Size group = first_group + group_index();
  if (group < a_groups) {
    repack(group, a_rows, a_columns, a_batch, PASSED(a), PASSED(a_copy));
  } else {
    repack(group - a_groups, b_rows, b_columns, b_batch, PASSED(b), PASSED(b_copy));
  }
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
  let_later_work_start();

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
