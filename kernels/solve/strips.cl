// Substitution with one diagonal block on a CPU, for many right-hand sides: each vector lane has one of them.
//
// A work-group packs the block once. Then a strip of WIDTH sides at a time is copied out, goes through the block ROWS
// unknowns at a time with their sums in registers, and is copied back. The kernel sees the host's ForwardBlock.

#define WIDTH (VECTORS * LANES)

// By groups of ROWS equations: for each unknown up to their last, their coefficients, and reciprocals on the diagonal.
FUNCTION int packed_at(int first, int unknown) { return first * (first + ROWS) / 2 + unknown * ROWS; }

// Equations beyond `size` fill the last group, and say that their unknown is what it was.
FUNCTION void pack(LOCAL Scalar* packed, const GLOBAL Element* corner, Size down, Size across, int size, int is_unit) {
  for (int first = 0; first < size; first += ROWS) {
    LOCAL Scalar* to = packed + packed_at(first, 0);
    const GLOBAL Element* from = corner + first * down;
    const int whole = first + ROWS <= size ? first : 0;
    for (int j = 0; j < whole; ++j) {
      UNROLL
      for (int r = 0; r < ROWS; ++r) to[j * ROWS + r] = from[r * down + j * across];
      prefetch_line(from + 16 * down + j * across);
    }
    for (int j = whole; j < first + ROWS; ++j) {
      for (int r = 0; r < ROWS; ++r) {
        const int i = first + r;
        const Scalar value = i < size && (j < i || (j == i && !is_unit)) ? from[r * down + j * across] : i == j;
        to[j * ROWS + r] = i == j ? 1 / value : value;
      }
    }
  }
}

FUNCTION void move_sides(Lanes* strip, GLOBAL Element* first, Size along, Size apart, int size, int sides, bool back) {
  Scalar* scalars = (Scalar*)strip;
  const int whole = apart == 1 ? sides / LANES : 0;  // Vectors that move as they are.
  for (int i = 0; i < size; ++i) {
    for (int v = 0; v < whole; ++v) {
      if (back) {
        write_lanes(first + i * along + v * LANES, strip[i * VECTORS + v]);
      } else {
        strip[i * VECTORS + v] = read_lanes(first + i * along + v * LANES);
      }
    }
  }
  for (int side = whole * LANES; side < sides; ++side) {
    GLOBAL Element* own = first + side * apart;
    for (int i = 0; i < size; ++i) {
      if (back) {
        own[i * along] = scalars[i * WIDTH + side];
      } else {
        scalars[i * WIDTH + side] = own[i * along];
      }
    }
  }
}

FUNCTION void solve_rows(Lanes* strip, const LOCAL Scalar* packed, int first, Scalar alpha) {
  const LOCAL Scalar* factors = packed + packed_at(first, 0);
  Lanes sums[ROWS * VECTORS];
  UNROLL
  for (int s = 0; s < ROWS * VECTORS; ++s) sums[s] = alpha * strip[first * VECTORS + s];
  NO_UNROLL
  for (const Lanes* known = strip; known < strip + first * VECTORS; known += 2 * VECTORS, factors += 2 * ROWS) {
    UNROLL
    for (int p = 0; p < 2; ++p) {
      UNROLL
      for (int s = 0; s < ROWS * VECTORS; ++s)
        sums[s] -= known[p * VECTORS + s % VECTORS] * factors[p * ROWS + s / VECTORS];
    }
  }
  UNROLL
  for (int j = 0; j < ROWS; ++j) {
    UNROLL
    for (int s = 0; s < ROWS * VECTORS; ++s) {
      const Scalar factor = factors[j * ROWS + s / VECTORS];
      if (s / VECTORS == j) sums[s] *= factor;
      if (s / VECTORS > j) sums[s] -= sums[j * VECTORS + s % VECTORS] * factor;
    }
  }
  UNROLL
  for (int s = 0; s < ROWS * VECTORS; ++s) strip[first * VECTORS + s] = sums[s];
}

// A work-group takes `share` sides of one matrix.
SERIAL_KERNEL trsm_strips(Size first_group, Size sides, Size share, int size, Scalar alpha, MATRIX(a), Size down,
                          Size across, int is_unit, MATRIX(c), Size along, Size apart) {
  LOCAL_ARRAY Scalar packed[BLOCK * (BLOCK + ROWS) / 2];
  Lanes strip[BLOCK * VECTORS];
  const Size groups = CEIL_DIV(sides, share);
  const Size matrix = (first_group + group_index()) / groups;
  const Size begin = (first_group + group_index()) % groups * share;
  const Size end = SMALLER(begin + share, sides);
  pack(packed, MATRIX_OF(a, matrix), down, across, size, is_unit);
  for (Size side = begin; side < end; side += WIDTH) {
    const int count = (int)SMALLER(end - side, WIDTH);
    for (int s = count < WIDTH ? 0 : size * VECTORS; s < CEIL_DIV(size, ROWS) * ROWS * VECTORS; ++s) strip[s] = 0;
    NO_UNROLL
    for (int back = 0; back < 2; ++back) {
      move_sides(strip, MATRIX_OF(c, matrix) + side * apart, along, apart, size, count, back);
      for (int first = 0; !back && first < size; first += ROWS) solve_rows(strip, packed, first, alpha);
    }
  }
}
