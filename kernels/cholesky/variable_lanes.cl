// The kernel of lanes.cl for a variable batch. Matrices of nearly the same order share a vector, and are filled up with
// the identity to the largest of them.
#if defined(VARIABLE)

// The orders fall into so many classes. A work-group goes through its share once for each.
#define CLASSES 16

typedef struct {
  Size matrices[LANES];
  int orders[LANES];  // 0 for a lane without a matrix.
  int count;
  int n;  // The largest.
} Taken;

// `next` counts through the share, class after class.
FUNCTION void take_matrices(Taken* taken, Size* next, Size first, Size share, const GLOBAL int* sizes, Size batch,
                            int bound) {
  for (; taken->count < LANES && *next < CLASSES * share; ++*next) {
    const Size matrix = first + *next % share;
    const int order = own_order(sizes, matrix, batch, bound);
    if (order * CLASSES / (bound + 1) != *next / share) continue;
    taken->matrices[taken->count] = matrix;
    taken->orders[taken->count++] = order;
    taken->n = max(taken->n, order);
  }
}

// The elements from `first` on of one line in each lane's matrix, as far as that reaches.
FUNCTION void move_line(GLOBAL Lanes* line, GLOBAL Element* origin, Size stride, Size step, const Taken* taken,
                        int first, bool back) {
  for (int lane = 0; lane < LANES; ++lane) {
    GLOBAL Scalar* kept = (GLOBAL Scalar*)line + lane;
    GLOBAL Element* own = origin + taken->matrices[lane] * stride;
    NO_UNROLL
    for (int i = first; i < taken->orders[lane]; ++i) {
      if (back) {
        own[i * step] = kept[i * LANES];
      } else {
        kept[i * LANES] = own[i * step];
      }
    }
  }
}

SERIAL_KERNEL cholesky_lanes(Size first_group, int bound, Size batch, Size share, MATRIX(a), Size down, Size across,
                             Size sides, MATRIX(c), Size along, Size apart, INTEGERS(info), GLOBAL Lanes* workspace,
                             Size room, INTEGERS(sizes)) {
  const Size group = first_group + group_index();
  const Size first = group * share;
  share = SMALLER(share, batch - first);
  sizes += sizes_offset;
  GLOBAL Lanes* x = workspace + group * room;
  GLOBAL Lanes* kept = x + bound;
  for (Size next = 0; next < CLASSES * share;) {
    Taken taken = {{0}};
    take_matrices(&taken, &next, first, share, sizes, batch, bound);
    const int n = taken.n;
    for (int j = 0; j < n; ++j) {
      GLOBAL Lanes* column = kept + column_at(n, j);
      for (int i = j; i < n + ROWS - 1; ++i) column[i] = (Lanes)(i == j ? 1 : 0);
      move_line(column, MATRIX_OF(a, 0) + j * across, a_stride, down, &taken, j, false);
    }
    Scalar pivots[LANES] = {0};
#if FACTORS
    write_lanes(pivots, factor(kept, n));
    for (int j = 0; j < n; ++j)
      move_line(kept + column_at(n, j), MATRIX_OF(a, 0) + j * across, a_stride, down, &taken, j, true);
#endif
    for (int lane = 0; lane < taken.count; ++lane)
      info[info_offset + taken.matrices[lane]] = own_info(sizes[taken.matrices[lane]], bound, (int)pivots[lane]);
#if SOLVES
    for (Size side = 0; side < sides; ++side) {
      for (int i = 0; i < n; ++i) x[i] = 0;
      move_line(x, MATRIX_OF(c, 0) + side * apart, c_stride, along, &taken, 0, false);
      solve(x, kept, n);
      move_line(x, MATRIX_OF(c, 0) + side * apart, c_stride, along, &taken, 0, true);
    }
#endif
  }
}

#endif
