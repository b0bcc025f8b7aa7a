// Batches of small matrices on a CPU, one in each vector lane. They are copied into the work-group's part of the
// workspace, factored there if FACTORS, and serve their right-hand sides from there if SOLVES: one pass over memory.
//
// The kernel sees a lower factor; an upper one is its transpose.

// Column j is kept from its diagonal on, with ROWS - 1 zeros below it. This gives where its row 0 would lie.
FUNCTION int column_at(int n, int j) { return j * (2 * (n + ROWS - 1) - j - 1) / 2; }

FUNCTION void move_triangle(GLOBAL Lanes* kept, GLOBAL Element* origin, Size down, Size across, Size ahead,
                            const Size* places, int n, bool back) {
  for (int j = 0; j < n; ++j) {
    GLOBAL Lanes* column = kept + column_at(n, j);
    if (!back) {
      prefetch_lanes(origin + ahead + j * (down + across), places);
      prefetch_lanes(origin + ahead + (down == 1 ? n - 1 + j * across : j * down), places);
      UNROLL
      for (int i = 0; i < ROWS - 1; ++i) column[n + i] = 0;
    }
    NO_UNROLL
    for (int i = j; i < n; ++i) {
      if (back) {
        scatter(origin + i * down + j * across, places, column[i]);
      } else {
        column[i] = gather(origin + i * down + j * across, places);
      }
    }
  }
}

// Left-looking. Gives each lane's info; after a bad pivot, its work goes on with meaningless numbers.
FUNCTION Lanes factor(GLOBAL Lanes* kept, int n) {
  Lanes first_bad = 0;
  for (int j = 0; j < n; ++j) {
    GLOBAL Lanes* column = kept + column_at(n, j);
    Lanes root = 1;
    Lanes inverse = 1;
    for (int first = j; first < n; first += ROWS) {
      Lanes sums[ROWS];
      UNROLL
      for (int r = 0; r < ROWS; ++r) sums[r] = 0;
      const GLOBAL Lanes* earlier = kept;
      NO_UNROLL
      for (int p = 0; p < j; earlier += n + ROWS - 2 - p, ++p) {
        UNROLL
        for (int r = 0; r < ROWS; ++r) sums[r] += earlier[first + r] * earlier[j];
      }
      if (first == j) {
        const Lanes pivot = column[j] - sums[0];
        first_bad = first_bad == 0 && !(pivot > 0) ? (Lanes)(j + 1) : first_bad;
        root = sqrt(pivot);
        inverse = 1 / root;
      }
      UNROLL
      for (int r = 0; r < ROWS; ++r) column[first + r] = (column[first + r] - sums[r]) * inverse;
    }
    column[j] = root;
  }
  return first_bad;
}

FUNCTION void solve(GLOBAL Lanes* x, const GLOBAL Lanes* kept, int n) {
  for (int j = 0; j < n; ++j) {
    const GLOBAL Lanes* column = kept + column_at(n, j);
    const Lanes known = x[j] / column[j];
    x[j] = known;
    NO_UNROLL
    for (int i = j + 1; i < n; ++i) x[i] -= column[i] * known;
  }
  for (int j = n - 1; j >= 0; --j) {
    const GLOBAL Lanes* column = kept + column_at(n, j);
    Lanes sum = x[j];
    NO_UNROLL
    for (int i = n - 1; i > j; --i) sum -= column[i] * x[i];
    x[j] = sum / column[j];
  }
}

#if !defined(VARIABLE)
// A work-group takes `share` matrices, and has `room` vectors of the workspace. A side's unknowns lie `along` apart.
SERIAL_KERNEL cholesky_lanes(Size first_group, int n, Size batch, Size share, MATRIX(a), Size down, Size across,
                             Size sides, MATRIX(c), Size along, Size apart, GLOBAL int* info, Size info_offset,
                             GLOBAL Lanes* workspace, Size room) {
  const Size group = first_group + group_index();
  GLOBAL Lanes* x = workspace + group * room;
  GLOBAL Lanes* kept = x + n;
  for (Size first = group * share; first < SMALLER(batch, (group + 1) * share); first += LANES) {
    Size places[LANES];
    place_lanes(places, first, batch, a_stride);
    const Size ahead = first + 2 * LANES <= batch ? LANES * a_stride : 0;
    move_triangle(kept, MATRIX_OF(a, first), down, across, ahead, places, n, false);
#if FACTORS
    Scalar infos[LANES];
    write_lanes(infos, factor(kept, n));
    for (int lane = 0; lane < SMALLER(LANES, batch - first); ++lane)
      info[info_offset + first + lane] = (int)infos[lane];
    move_triangle(kept, MATRIX_OF(a, first), down, across, 0, places, n, true);
#endif
#if SOLVES
    place_lanes(places, first, batch, c_stride);
    for (Size side = 0; side < sides; ++side) {
      GLOBAL Element* own = MATRIX_OF(c, first) + side * apart;
      NO_UNROLL
      for (int i = 0; i < n; ++i) x[i] = gather(own + i * along, places);
      solve(x, kept, n);
      NO_UNROLL
      for (int i = 0; i < n; ++i) scatter(own + i * along, places, x[i]);
    }
#endif
  }
}
#endif
