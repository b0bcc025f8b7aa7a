// Substitution with one diagonal block of a triangular matrix, a work-item for each right-hand side.
// The kernel sees the host's ForwardBlock.

KERNEL(GROUP_SIZE)
trsm_block(Size first_group, Size sides, unsigned size, Number alpha, MATRIX(a), Size down, Size across, int is_unit,
           int conjugates, MATRIX(c), Size along, Size apart) {
  LOCAL_ARRAY Number block[BLOCK * BLOCK];
  const Size groups = CEIL_DIV(sides, GROUP_SIZE);
  const Size matrix = (first_group + group_index()) / groups;
  const Size side = (first_group + group_index()) % groups * GROUP_SIZE + thread_index();
  for (unsigned index = thread_index(); index < BLOCK * BLOCK; index += GROUP_SIZE) {
    const unsigned i = index % BLOCK;
    const unsigned j = index / BLOCK;
    const bool is_stored = i < size && (j < i || (j == i && !is_unit));
    block[index] = is_stored ? conjugate_if(conjugates, MATRIX_OF(a, matrix)[i * down + j * across]) : number(i == j);
  }
  group_barrier();

  GLOBAL Element* own = MATRIX_OF(c, matrix) + side * apart;
  const unsigned count = side < sides ? size : 0;
  Number x[BLOCK];
  UNROLL_ON_GPU
  for (int i = 0; i < BLOCK; ++i) x[i] = i < count ? scaled_by(alpha, own[i * along]) : number(0);
  UNROLL_ON_GPU
  for (int j = 0; j < BLOCK; ++j) {
    if (j >= count) SKIP_THE_REST;
    x[j] = over(x[j], block[j * BLOCK + j]);
    own[j * along] = x[j];
#if UNROLLED
    UNROLL
#endif
    for (int i = j + 1; i < BLOCK; ++i) x[i] = minus(x[i], times(block[j * BLOCK + i], x[j]));
  }
}
