// The panel of a blocked Cholesky: factor a diagonal block, then solve for the rows below it.
//
// Both kernels see a lower factor. An upper one is its transpose, so `upper` swaps the two steps through memory.

#define LINE (BLOCK + LOCAL_PAD)

// Where element (i, j) of the diagonal block lies in local memory.
FUNCTION unsigned at(unsigned i, unsigned j) { return LOCAL_TRANSPOSE ? i * LINE + j : j * LINE + i; }

// Copies the lower triangle of a block of `size` to local memory, or back. Neighbouring work-items touch neighbouring
// words of global memory.
FUNCTION void move_block(LOCAL Number* block, GLOBAL Element* corner, Size ld, int upper, unsigned size, bool back) {
  for (unsigned index = thread_index(); index < size * BLOCK; index += GROUP_SIZE) {
    const unsigned row = index % BLOCK;
    const unsigned column = index / BLOCK;
    const unsigned i = upper ? column : row;
    const unsigned j = upper ? row : column;
    if (i < j || i >= size) continue;
    if (back) {
      corner[row + column * ld] = block[at(i, j)];
    } else {
      block[at(i, j)] = corner[row + column * ld];
    }
  }
}

// One work-group for each matrix, whose block starts at `a` and is the one at column `first`. Every work-item works
// out each pivot for itself, which leaves one barrier for each column. After a bad pivot the work goes on with
// meaningless numbers: it ends all the same, and info keeps the first.
KERNEL(GROUP_SIZE)
cholesky_diagonal(Size first_group, Size first, unsigned size, MATRIX(a), int upper, GLOBAL int* info,
                  Size info_offset) {
  LOCAL_ARRAY Number block[BLOCK * LINE];
  LOCAL_ARRAY Scalar roots[BLOCK];
  const Size matrix = first_group + group_index();
  move_block(block, MATRIX_OF(a, matrix), a_ld, upper, size, false);
  group_barrier();

  unsigned bad = 0;
  for (unsigned j = 0; j < size; ++j) {
    for (unsigned i = j + thread_index(); i < size; i += GROUP_SIZE) {
      Scalar square = 0;
      Number product = number(0);
      for (unsigned p = 0; p < j; ++p) {
        const Number in_row = block[at(j, p)];
        square += real_part(times(in_row, conjugate(in_row)));
        product = plus(product, times(block[at(i, p)], conjugate(in_row)));
      }
      const Scalar pivot = real_part(block[at(j, j)]) - square;
      const Scalar root = sqrt(pivot);
      if (i > j) {
        block[at(i, j)] = over_real(minus(block[at(i, j)], product), root);
      } else {
        roots[j] = root;  // Not into the block yet: others are reading the pivot there.
        if (bad == 0 && !(pivot > 0)) bad = j + 1;
      }
    }
    group_barrier();
  }

  for (unsigned j = thread_index(); j < size; j += GROUP_SIZE) block[at(j, j)] = number(roots[j]);
  group_barrier();
  move_block(block, MATRIX_OF(a, matrix), a_ld, upper, size, true);
  GLOBAL int* result = info + info_offset + matrix;
  if (thread_index() == 0 && (first == 0 || *result == 0)) *result = bad == 0 ? 0 : (int)(first + bad);
}

// x = x L^-H for one row, eight columns at a time. The block holds the reciprocals of L's diagonal.
FUNCTION void substitute(Number x[BLOCK], const LOCAL Number* block) {
  UNROLL_ON_GPU
  for (int first = 0; first < BLOCK; first += 8) {
    Number sums[8];
    UNROLL
    for (int j = 0; j < 8; ++j) sums[j] = number(0);
    UNROLL_ON_GPU
    for (int p = 0; p < first; ++p) {
      UNROLL
      for (int j = 0; j < 8; ++j) sums[j] = plus(sums[j], times(x[p], conjugate(block[at(first + j, p)])));
    }
    UNROLL
    for (int p = 0; p < 8; ++p) {
      const Number solved = times_real(minus(x[first + p], sums[p]), real_part(block[at(first + p, first + p)]));
      x[first + p] = solved;
      UNROLL
      for (int j = p + 1; j < 8; ++j)
        sums[j] = plus(sums[j], times(solved, conjugate(block[at(first + j, first + p)])));
    }
  }
}

// The `rows` rows under the whole, factored block at `a`. Each work-item takes one, and a work-group `group_rows`.
KERNEL(GROUP_SIZE)
cholesky_solve(Size first_group, Size rows, Size group_rows, MATRIX(a), int upper) {
  LOCAL_ARRAY Number block[BLOCK * LINE];
  const Size groups = CEIL_DIV(rows, group_rows);
  const Size group = first_group + group_index();
  GLOBAL Element* corner = MATRIX_OF(a, group / groups);
  move_block(block, corner, a_ld, upper, BLOCK, false);
  group_barrier();
  for (unsigned j = thread_index(); j < BLOCK; j += GROUP_SIZE)
    block[at(j, j)] = number(1 / real_part(block[at(j, j)]));
  group_barrier();

  const Size row = group % groups * group_rows + thread_index();
  if (row >= rows) return;
  GLOBAL Element* own = corner + (BLOCK + row) * (upper ? a_ld : 1);
  const Size step = upper ? 1 : a_ld;
  Number x[BLOCK];
  UNROLL_ON_GPU
  for (int j = 0; j < BLOCK; ++j) x[j] = own[j * step];
  substitute(x, block);
  UNROLL_ON_GPU
  for (int j = 0; j < BLOCK; ++j) own[j * step] = x[j];
}
