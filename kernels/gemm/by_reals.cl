// What goes before and after the real product that computes a complex one.

#define SQUARE 16

// Copies `factor` op(from), which is `rows` x `columns`, a square for each work-group. With `doubles`, each column is
// followed by i times itself: read as reals, an element then is the 2 x 2 matrix that multiplies like it.
KERNEL(GROUP_SIZE)
gemm_embed(Size first_group, Size rows, Size columns, Number factor, MATRIX(from), int turns, int conjugates,
           int doubles, MATRIX(to)) {
  LOCAL_ARRAY Number square[SQUARE][SQUARE + 1];
  const Size down = CEIL_DIV(rows, SQUARE);
  const Size across = CEIL_DIV(columns, SQUARE);
  const Size group = first_group + group_index();
  const Size top = group % down * SQUARE;
  const Size left = group / down % across * SQUARE;
  const Size matrix = group / down / across;

  for (unsigned index = thread_index(); index < SQUARE * SQUARE; index += GROUP_SIZE) {
    const unsigned i = turns ? index / SQUARE : index % SQUARE;
    const unsigned j = turns ? index % SQUARE : index / SQUARE;
    const Size place = turns ? left + j + (top + i) * from_ld : top + i + (left + j) * from_ld;
    if (top + i < rows && left + j < columns) square[j][i] = MATRIX_OF(from, matrix)[place];
  }
  group_barrier();
  for (unsigned index = thread_index(); index < SQUARE * SQUARE; index += GROUP_SIZE) {
    const unsigned i = index % SQUARE;
    const unsigned j = index / SQUARE;
    if (top + i >= rows || left + j >= columns) continue;
    const Number value = scaled_by(factor, conjugate_if(conjugates, square[j][i]));
    GLOBAL Element* target = MATRIX_OF(to, matrix) + top + i + (left + j) * (doubles ? 2 : 1) * to_ld;
    target[0] = value;
    if (doubles) target[to_ld] = pair(-value.y, value.x);
  }
}

// C = beta C on that part of it; and if `adds`, plus the product.
KERNEL(GROUP_SIZE)
gemm_merge(Size first_group, Size m, Size n, Size batch, int adds, MATRIX(product), Number beta, MATRIX(c),
           int uplo EPILOGUE_PARAMETERS) {
  const Size index = (first_group + group_index()) * GROUP_SIZE + thread_index();
  const Size row = index % m;
  const Size column = index / m % n;
  const Size matrix = index / m / n;
  if (matrix >= batch || !is_written(uplo, row, column)) return;
  const Number value = adds ? MATRIX_OF(product, matrix)[row + column * product_ld] : number(0);
  const Number alpha = number(1);  // The copy of A has the real one.
  store_c(MATRIX_OF(c, matrix) + row + column * c_ld, EPILOGUE_AT(matrix, row, column), value, 0, 0,
          uplo != FULL && row == column);
}
