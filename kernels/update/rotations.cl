// Updates or downdates a factor panel by panel, with no hand-over between work-groups.
//
// The kernels see a lower factor and the vectors as columns; both may be the adjoint of what is stored. The workspace
// holds, for each matrix, the vectors as they are by now, and then the rotations of one panel.

#define UPDATE_PARAMETERS                                                                                     \
  Size first_group, Size n, int rank, Size first, MATRIX(c), Size down, Size across, int is_upper, MATRIX(v), \
      Size v_down, Size v_across, int is_adjoint, GLOBAL Number *workspace

FUNCTION Size room_for(Size n, int rank) { return (n + 2 * GROUP_SIZE) * rank; }

// Copies one row of the vectors into the workspace.
FUNCTION void fetch_row(GLOBAL Number* to, Size n, int rank, const GLOBAL Element* from, Size step, int is_adjoint) {
  for (int r = 0; r < rank; ++r) to[r * n] = conjugate_if(is_adjoint, from[r * step]);
}

// Finds a column's rotations, each as a cosine and a sine, and gives whether its new pivot is good.
FUNCTION bool find_rotations(GLOBAL Number* rotations, GLOBAL Element* diagonal, const GLOBAL Number* vectors, Size n,
                             int rank) {
  Scalar pivot = real_part(*diagonal);
  bool is_good = true;
  for (int r = 0; r < rank; ++r) {
    Scalar cosine;
    Number sine;
    is_good &= find_rotation(&cosine, &sine, &pivot, vectors[r * n]);
    rotations[2 * r] = number(cosine);
    rotations[2 * r + 1] = sine;
  }
  if (rank > 0) *diagonal = number(pivot);
  return is_good;
}

FUNCTION void rotate_element(GLOBAL Element* place, int is_upper, GLOBAL Number* vectors, Size n, int rank,
                             const GLOBAL Number* rotations) {
  Number element = conjugate_if(is_upper, *place);
  for (int r = 0; r < rank; ++r) {
    const Scalar cosine = real_part(rotations[2 * r]);
    Number own = vectors[r * n];
    rotate_pair(&element, &own, cosine, 1 / cosine, rotations[2 * r + 1]);
    vectors[r * n] = own;
  }
  *place = conjugate_if(is_upper, element);
}

// A work-group for each matrix finishes the diagonal block from `first` on, with a work-item for each row. Unless
// `is_fresh`, info is that of earlier columns or vectors.
KERNEL(GROUP_SIZE) update_diagonal(UPDATE_PARAMETERS, int is_fresh, GLOBAL int* info, Size info_offset) {
  const Size matrix = first_group + group_index();
  const int width = (int)SMALLER(n - first, GROUP_SIZE);
  const int own = thread_index();
  const Size row = first + own;
  GLOBAL Number* vectors = workspace + matrix * room_for(n, rank) + row;
  GLOBAL Number* rotations = workspace + matrix * room_for(n, rank) + n * rank;
  GLOBAL Element* line = MATRIX_OF(c, matrix) + row * down + first * across;
  GLOBAL int* result = info + info_offset + matrix;
  if (is_fresh && own == 0) *result = 0;
  if (first == 0 && own < width) fetch_row(vectors, n, rank, MATRIX_OF(v, matrix) + row * v_down, v_across, is_adjoint);
  for (int j = 0; j < width; ++j, rotations += 2 * rank) {
    if (own == j && !find_rotations(rotations, line + j * across, vectors, n, rank) && (*result == 0 || *result > row))
      *result = (int)row + 1;
    full_barrier();
    if (own > j && own < width) rotate_element(line + j * across, is_upper, vectors, n, rank, rotations);
  }
}

// A work-item for each row below that block.
KERNEL(GROUP_SIZE) update_below(UPDATE_PARAMETERS) {
  const Size groups = CEIL_DIV(n - first - GROUP_SIZE, GROUP_SIZE);
  const Size matrix = (first_group + group_index()) / groups;
  const Size row = first + ((first_group + group_index()) % groups + 1) * GROUP_SIZE + thread_index();
  if (row >= n) return;
  GLOBAL Number* vectors = workspace + matrix * room_for(n, rank) + row;
  const GLOBAL Number* rotations = workspace + matrix * room_for(n, rank) + n * rank;
  GLOBAL Element* line = MATRIX_OF(c, matrix) + row * down + first * across;
  if (first == 0) fetch_row(vectors, n, rank, MATRIX_OF(v, matrix) + row * v_down, v_across, is_adjoint);
  for (int j = 0; j < GROUP_SIZE; ++j)
    rotate_element(line + j * across, is_upper, vectors, n, rank, rotations + 2 * j * rank);
}
