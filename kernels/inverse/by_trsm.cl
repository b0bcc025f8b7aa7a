// What the solves of an inverse leave: its info, and the blocks on its diagonal.

// A work-group for each matrix. With a unit diagonal, the host gives n = 0.
KERNEL(GROUP_SIZE) trtri_find_zero(Size first_group, int n, MATRIX(c), GLOBAL int* info, Size info_offset) {
  LOCAL_ARRAY int from_end[1];
  const Size matrix = first_group + group_index();
  if (thread_index() == 0) from_end[0] = 0;
  group_barrier();
  int own = 0;
  for (int i = thread_index(); i < n && own == 0; i += GROUP_SIZE) {
    if (is_zero(MATRIX_OF(c, matrix)[i * (c_ld + 1)])) own = n - i;
  }
  if (own > 0) raise_to(from_end, own);
  group_barrier();
  if (thread_index() == 0) info[info_offset + matrix] = from_end[0] > 0 ? n - from_end[0] + 1 : 0;
}

FUNCTION void fetch_block(LOCAL Number* block, const GLOBAL Element* corner, Size down, Size across, unsigned size,
                          int is_unit) {
  for (unsigned index = thread_index(); index < BLOCK * BLOCK; index += GROUP_SIZE) {
    const unsigned i = index % BLOCK;
    const unsigned j = index / BLOCK;
    const bool is_stored = i < size && (j < i || (j == i && !is_unit));
    block[index] = is_stored ? corner[i * down + j * across] : number(1);
  }
  full_barrier();
}

// A work-group inverts one block, a work-item for each column. It sees a lower triangle, whose element (i, j) lies
// i * `down` + j * `across` from the first. With IS_FACTOR, that inverse X then becomes X^H X.
KERNEL(GROUP_SIZE) trtri_blocks(Size first_group, Size n, MATRIX(c), Size down, Size across, int is_unit) {
  LOCAL_ARRAY Number block[BLOCK * BLOCK];
  const Size blocks = CEIL_DIV(n, BLOCK);
  const Size first = (first_group + group_index()) % blocks * BLOCK;
  const unsigned size = (unsigned)SMALLER(n - first, BLOCK);
  GLOBAL Element* corner = MATRIX_OF(c, (first_group + group_index()) / blocks) + first * (c_ld + 1);

  fetch_block(block, corner, down, across, size, is_unit);
  for (unsigned j = thread_index(); j < size; j += GROUP_SIZE) {
    GLOBAL Element* column = corner + j * across;
    const Number top = over(number(1), block[j * BLOCK + j]);
    if (!is_unit) column[j * down] = top;
    for (unsigned i = j + 1; i < size; ++i) {
      Number sum = times(block[j * BLOCK + i], top);
      for (unsigned t = j + 1; t < i; ++t) sum = plus(sum, times(block[t * BLOCK + i], column[t * down]));
      column[i * down] = over(minus(number(0), sum), block[i * BLOCK + i]);
    }
  }
#if IS_FACTOR
  full_barrier();
  fetch_block(block, corner, down, across, size, false);
  for (unsigned j = thread_index(); j < size; j += GROUP_SIZE) {
    for (unsigned i = j; i < size; ++i) {
      Number sum = number(0);
      for (unsigned t = i; t < size; ++t) sum = plus(sum, times(conjugate(block[i * BLOCK + t]), block[j * BLOCK + t]));
      corner[i * down + j * across] = i == j ? number(real_part(sum)) : sum;
    }
  }
#endif
}

// A work-item for eight elements of a batch of blocks of order n. They become identities; or, with `keeps`, the
// triangles `uplo` of `from` are copied into them.
KERNEL(GROUP_SIZE)
trtri_set_blocks(Size first_group, unsigned n, MATRIX(to), int keeps, MATRIX(from), int uplo, int is_unit) {
  const unsigned groups = CEIL_DIV(n * n, 8 * GROUP_SIZE);
  const Size matrix = (first_group + group_index()) / groups;
  const unsigned first = (unsigned)((first_group + group_index()) % groups) * 8 * GROUP_SIZE;
  for (unsigned index = first + thread_index(); index < SMALLER(first + 8 * GROUP_SIZE, n * n); index += GROUP_SIZE) {
    const unsigned i = index % n;
    const unsigned j = index / n;
    GLOBAL Element* place = MATRIX_OF(to, matrix) + i + j * to_ld;
    if (!keeps) *place = number(i == j);
    if (keeps && is_written(uplo, i, j) && !(is_unit && i == j)) *place = MATRIX_OF(from, matrix)[i + j * from_ld];
  }
}
