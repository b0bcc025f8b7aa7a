// How gemm_streamed sees its operands, and copies the blocks that it does not read in place.

#define ROWS (VECTORS * LANES)
// PoCL compiles a kernel's body three times, but a function that it calls only once.
#define SUBROUTINE static __attribute__((noinline))

// Part of an operand, by its outer index (A's row, B's column) and by k.
typedef struct {
  const GLOBAL Scalar* at;
  Size outer_step;
  Size k_step;
  Size ahead;  // From an element to one that is needed soon.
} View;

FUNCTION View view_of(const GLOBAL Scalar* at, Size ld, int along_k) {
  const View view = {at, along_k ? ld : 1, along_k ? 1 : ld, 0};
  return view;
}

FUNCTION View view_from(View view, Size outer, Size k) {
  view.at += outer * view.outer_step + k * view.k_step;
  return view;
}

// What is multiplied at a time, of one operand. Even `in_place`, a tile of A that ends within a vector is in the copy;
// and otherwise a panel of B that lacks columns is not.
typedef struct {
  View source;
  GLOBAL Scalar* copy;
  int in_place;
  Size outer;
} Block;

// The rows to take next, of those that are `left`. The last two turns share theirs, so that neither has very few.
FUNCTION Size next_rows(Size left, Size most) {
  return left <= most ? left : left < 2 * most ? CEIL_DIV(left, 2 * LANES) * LANES : most;
}

// OpenCL has no masks, and nothing outside a matrix may be touched. So `count` elements, of at most 15, are written in
// pieces of 8, 4, 2 and 1. `value(load, first)` gives a piece, with the `load` of its width.
#define vload1(zero, from) (*(from))
#define vstore1(value, zero, to) (*(to) = (value))
#define WRITE_PIECE(width, to, count, most, value) \
  if (width <= (most) && ((count)&width) != 0)     \
  vstore##width(value(vload##width, ((count) & -2 * width)), 0, (to) + ((count) & -2 * width))
#define WRITE_FEW(to, count, most, value) \
  WRITE_PIECE(8, to, count, most, value); \
  WRITE_PIECE(4, to, count, most, value); \
  WRITE_PIECE(2, to, count, most, value); \
  WRITE_PIECE(1, to, count, most, value)

FUNCTION void copy_few(GLOBAL Scalar* to, const GLOBAL Scalar* from, int count, int most) {
#define COPIED(load, first) load(0, from + first)
  WRITE_FEW(to, count, most, COPIED);
}

// A tile of A is copied as one line of whole vectors for each k.
FUNCTION void copy_rows(GLOBAL Scalar* to, View a, int rows, Size depth) {
  const int whole = rows / LANES * LANES;
  const int width = CEIL_DIV(rows, LANES) * LANES;
  NO_UNROLL
  for (; depth > 0; --depth, to += width, a.at += a.k_step) {
    UNROLL
    for (int i = 0; i < ROWS; i += LANES) {
      if (i >= whole) continue;
      prefetch_line(a.at + a.ahead + i);
      *(GLOBAL Lanes*)(to + i) = read_lanes(a.at + i);
    }
    prefetch_line(a.at + a.ahead + rows - 1);
    if (whole < rows) {
      *(GLOBAL Lanes*)(to + whole) = 0;
      copy_few(to + whole, a.at + whole, rows - whole, LANES - 1);
    }
  }
}

// The compiler makes one instruction of this, and several of OpenCL's `.even` and `.odd`.
#define EVERY_OTHER_2(i) i, i + 2
#define EVERY_OTHER_4(i) EVERY_OTHER_2(i), EVERY_OTHER_2(i + 4)
#define EVERY_OTHER_8(i) EVERY_OTHER_4(i), EVERY_OTHER_4(i + 8)
#define EVERY_OTHER_16(i) EVERY_OTHER_8(i), EVERY_OTHER_8(i + 16)
#define EVERY_OTHER JOIN(EVERY_OTHER_, LANES)

FUNCTION void transpose(Lanes square[LANES]) {
  UNROLL
  for (int round = 1; round < LANES; round *= 2) {
    Lanes next[LANES];
    UNROLL
    for (int i = 0; i < LANES / 2; ++i) {
      next[i] = __builtin_shufflevector(square[2 * i], square[2 * i + 1], EVERY_OTHER(0));
      next[LANES / 2 + i] = __builtin_shufflevector(square[2 * i], square[2 * i + 1], EVERY_OTHER(1));
    }
    UNROLL
    for (int i = 0; i < LANES; ++i) square[i] = next[i];
  }
}

// The same from an A that lies along k, a square at a time. The last row fills its vector up, and the last square
// overlaps the one before it.
FUNCTION void turn_rows(GLOBAL Scalar* to, View a, int rows, Size depth) {
  const int width = CEIL_DIV(rows, LANES) * LANES;
  NO_UNROLL
  for (int first = 0; first < rows; first += LANES, to += LANES, a.at += LANES * a.outer_step) {
    const int last = rows - 1 - first;
    if (depth < LANES) {
      NO_UNROLL
      for (Size p = 0; p < depth; ++p) {
        NO_UNROLL
        for (int i = 0; i < LANES; ++i) to[p * width + i] = a.at[SMALLER(i, last) * a.outer_step + p];
      }
      continue;
    }
    NO_UNROLL
    for (Size next = 0; next < depth; next += LANES) {
      const Size p = SMALLER(next, depth - LANES);
      Lanes square[LANES];
      const GLOBAL Scalar* from = a.at + p;
      UNROLL
      for (int i = 0; i < LANES; ++i) {
        prefetch_line(from + a.ahead);
        square[i] = read_lanes(from);
        from += i < last ? a.outer_step : 0;
      }
      transpose(square);
      UNROLL
      for (int i = 0; i < LANES; ++i) *(GLOBAL Lanes*)(to + (p + i) * width) = square[i];
    }
  }
}

// Follows the source's own order: whole rows along k, or a few columns across all tiles.
SUBROUTINE void copy_a(GLOBAL Scalar* to, View a, int along_k, bool in_place, Size rows, Size depth) {
  const Size chunk = along_k ? depth : 8;
  a.ahead = along_k ? 4 * LANES : chunk * a.k_step;
  for (Size p = 0; p < depth; p += chunk) {
    for (Size i = 0, height; i < rows; i += height) {
      height = next_rows(rows - i, ROWS);
      GLOBAL Scalar* tile = to + i * depth + p * CEIL_DIV(height, LANES) * LANES;
      if (along_k) {
        turn_rows(tile, view_from(a, i, 0), height, depth);
      } else if (!in_place || height % LANES != 0) {
        copy_rows(tile, view_from(a, i, p), height, SMALLER(chunk, depth - p));
      }
    }
  }
}

// Copies the whole panels of a B that lies along n, as one line of COLUMNS for each k.
SUBROUTINE void copy_b(GLOBAL Scalar* to, View b, Size columns, Size depth) {
  const Size chunk = 8;
  for (Size first = 0; first < depth; first += chunk) {
    for (Size j = 0; j + COLUMNS <= columns; j += COLUMNS) {
      NO_UNROLL
      for (Size p = first; p < SMALLER(first + chunk, depth); ++p) {
        prefetch_line(b.at + j + (p + chunk) * b.k_step);
        copy_few(to + j * depth + p * COLUMNS, b.at + j + p * b.k_step, COLUMNS, COLUMNS);
      }
    }
  }
}
