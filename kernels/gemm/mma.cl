// GEMM on tensor cores through mma.sync. A work-group computes one tile over one slice of k, and each warp a part of
// it. Steps along k are copied into a ring of STAGES buffers while earlier ones are multiplied.
//
// No copy moves fewer than 4 bytes. Where it SHIFTS, a 16-bit operand at any address is copied from the multiple of
// 16 bytes before each line, and its elements are read one by one from where they then lie.

#define THREADS (32 * WARPS_M * WARPS_N)
#define BLOCKS_M (TILE_M / WARPS_M / 8)
#define BLOCKS_N (TILE_N / WARPS_N / 8)
#define FRAGMENTS (TILE_K / BLOCK_K / DEPTH_BLOCKS)
#define STAGE_BYTES (A_BYTES + B_BYTES)
#define SUMS_BY_STEP (SHARE == SPLIT_LINES || PROMOTES)

// A staged tile keeps the orientation that it has in global memory. Every field is a constant of the program.
typedef struct {
  int tile;
  int blocks;  // Of a warp.
  int along_k;
  int pitch;  // Bytes from line to line.
  int span;   // Bytes of a line that are read together: 16 by ldmatrix, 64 of complex values along k, else 32.
  int is_b;
} Side;

FUNCTION Side side_a() {
  const Side side = {TILE_M, BLOCKS_M, A_ALONG_K, A_PITCH, A_SPAN, 0};
  return side;
}

FUNCTION Side side_b() {
  const Side side = {TILE_N, BLOCKS_N, B_ALONG_K, B_PITCH, B_SPAN, 1};
  return side;
}

FUNCTION unsigned lane() { return thread_index() % 32; }
FUNCTION unsigned warp_row() { return thread_index() / 32 % WARPS_M * (8 * BLOCKS_M); }
FUNCTION unsigned warp_column() { return thread_index() % THREADS / 32 / WARPS_M * (8 * BLOCKS_N); }
FUNCTION int first_row() { return warp_row() + lane() % 4 * 2; }
FUNCTION int first_column() { return warp_column() + lane() / 4; }
FUNCTION int row_offset(int i) { return i / 2 * 8 + i % 2; }
FUNCTION int column_offset(int j) { return j * 8; }
FUNCTION void staging_barrier() { group_barrier(); }

// Spans that are read together must lie in different banks. Padding in the pitch does that, or else the swizzle.
FUNCTION unsigned staged_at(Side side, unsigned line, unsigned byte) {
  const unsigned period = SMALLER(side.pitch & -side.pitch, 128);
  if (SWIZZLE && !SHIFTS) byte ^= line / (128 / period) % (period / side.span) * side.span;
  return line * side.pitch + byte;
}

// An operand as one work-item copies it.
typedef struct {
  const GLOBAL char* from;  // Its first bytes of the next step.
  Size ld;                  // In bytes.
  int extent;               // The tile's outer indices that lie within the matrix.
  unsigned shift;           // Of the tile's first line, in bytes. It is the same in every step.
} Stream;

FUNCTION unsigned copies_per_line(Side side) { return (side.along_k ? TILE_K : side.tile) * INPUT_BYTES / COPY_BYTES; }
FUNCTION unsigned lanes_per_line(Side side) { return SMALLER(copies_per_line(side) & -copies_per_line(side), 32); }
FUNCTION unsigned first_line(Side side) { return thread_index() % THREADS / lanes_per_line(side); }
FUNCTION unsigned first_byte(Side side) { return thread_index() % lanes_per_line(side) * COPY_BYTES; }

FUNCTION Stream stream_of(Side side, MATRIX(x), Tile tile, Size outer, Size size) {
  const Size first = x_offset + tile.matrix * x_stride + offset_of(side.along_k, x_ld, outer, tile.first_k);
  const Stream stream = {(const GLOBAL char*)x + (first + first_line(side) * x_ld) * INPUT_BYTES + first_byte(side),
                         x_ld * INPUT_BYTES, (int)SMALLER(size - outer, side.tile),
                         ((unsigned)(size_t)x + (unsigned)first * INPUT_BYTES) % 16};
  return stream;
}

// Lines that are eight apart have the same.
FUNCTION unsigned shift_of(const Stream* stream, unsigned line) {
  return SHIFTS ? (stream->shift + line % 8 * (unsigned)stream->ld) % 16 : 0;
}

// What the shift pushes past the usual end of each line.
FUNCTION void copy_line_ends(Side side, const Stream* stream, unsigned to, int depth) {
  const int lines = side.along_k ? side.tile : TILE_K;
  const int length = copies_per_line(side) * COPY_BYTES;
  const int shift = shift_of(stream, thread_index());
  const int inside = LARGER(0, shift + SMALLER(0, (side.along_k ? depth : stream->extent) * INPUT_BYTES - length));
  UNROLL
  for (int first = 0; first < lines; first += THREADS) {
    const int line = first + thread_index() % THREADS;
    if (line >= lines) continue;
    start_copy(to + staged_at(side, line, length),
               stream->from + (line - (int)first_line(side)) * stream->ld + (length - shift - (int)first_byte(side)),
               COPY_BYTES, line < (side.along_k ? stream->extent : depth) ? inside : 0);
  }
}

// Starts to copy a step, of which `depth` lies within the slice. Zeros stand for all that lies outside; `is_whole`, a
// constant, promises that nothing does.
FUNCTION void copy_step(Side side, Stream* stream, unsigned to, int depth, bool is_whole) {
  const int lines = side.along_k ? side.tile : TILE_K;
  const int lines_per_pass = THREADS / lanes_per_line(side);
  const int lines_inside = (side.along_k ? stream->extent : depth) - (int)first_line(side);
  const int bytes_inside = (side.along_k ? depth : stream->extent) * INPUT_BYTES - (int)first_byte(side);
  UNROLL
  for (int line = 0; line < lines; line += lines_per_pass) {
    if (lines % lines_per_pass != 0 && line + first_line(side) >= lines) continue;
    const int shift = shift_of(stream, first_line(side) + line % 8);
    UNROLL
    for (int byte = 0; byte < copies_per_line(side) * COPY_BYTES; byte += lanes_per_line(side) * COPY_BYTES) {
      const int inside = LARGER(0, SMALLER(bytes_inside + shift - byte, COPY_BYTES));
      start_copy(to + staged_at(side, first_line(side) + line, first_byte(side) + byte),
                 stream->from + line * stream->ld + byte - shift, COPY_BYTES,
                 is_whole              ? COPY_BYTES
                 : line < lines_inside ? inside
                                       : 0);
    }
  }
  if (SHIFTS) copy_line_ends(side, stream, to, depth);
  stream->from += side.along_k ? TILE_K * INPUT_BYTES : TILE_K * stream->ld;
}

FUNCTION void copy_both(Stream* a, Stream* b, const LOCAL char* stage, Size depth_left, bool is_whole) {
  if (is_whole || depth_left > 0) {
    copy_step(side_a(), a, local_address(stage), (int)SMALLER(depth_left, TILE_K), is_whole);
    copy_step(side_b(), b, local_address(stage) + A_BYTES, (int)SMALLER(depth_left, TILE_K), is_whole);
  }
  close_copies();
}

FUNCTION unsigned element_at(Side side, unsigned outer, unsigned p) {
  return side.along_k ? staged_at(side, outer, p * INPUT_BYTES) : staged_at(side, p, outer * INPUT_BYTES);
}

// Reads the blocks `first` and `first + 1` of a warp's fragment `index`, where the warp has both.
FUNCTION void read_pair(Side side, const Stream* stream, Word* fragment, int first, const LOCAL char* stage,
                        int index) {
  const LOCAL char* staged = stage + (side.is_b ? A_BYTES : 0);
  const unsigned outer = (side.is_b ? warp_column() : warp_row()) + first * 8;
  const int p = index * DEPTH_BLOCKS * BLOCK_K;
  const int count = SMALLER(2, side.blocks - first) * DEPTH_BLOCKS;
  Word* pair = fragment + first * DEPTH_BLOCKS;
#if SHIFTS
  // Signed constants apart from a lane's own address, or the compiler keeps a register for each element.
  const int outer_step = side.along_k ? side.pitch : INPUT_BYTES;
  const int k_step = side.along_k ? INPUT_BYTES : side.pitch;
  const LOCAL char* own[2];
  UNROLL
  for (int part = 0; part < 2; ++part) {
    const unsigned deeper = lane() % 4 * 2 + part;
    own[part] = staged + (element_at(side, outer - first * 8 + lane() / 4, deeper) +
                          shift_of(stream, side.along_k ? lane() / 4 : deeper));
  }
  UNROLL
  for (int w = 0; w < count; ++w) {
    const int further = (first + w / 2) * 8 * outer_step + (p + w % 2 * BLOCK_K) * k_step;
    pair[w] = *(const LOCAL Element*)(own[0] + further) | (Word) * (const LOCAL Element*)(own[1] + further) << 16;
  }
  return;
#elif INPUT_BYTES < 8
  if (side.span == 16) {
    // In the order in which the product wants its registers.
    const unsigned across = side.is_b ? lane() / 8 % 2 : count == 4 ? lane() / 16 : 0;
    const unsigned deeper = side.is_b ? lane() / 16 : lane() / 8 % 2;
    const unsigned address =
        local_address(staged) + element_at(side, outer + across * 8 + (side.along_k ? lane() % 8 : 0),
                                           p + deeper * BLOCK_K + (side.along_k ? 0 : lane() % 8));
    Word words[4];
    if (side.along_k) {
      READ_BLOCKS("", words, address, count)
    } else {
      READ_BLOCKS(".trans", words, address, count)
    }
    UNROLL
    for (int w = 0; w < count; ++w) pair[side.is_b ? w % 2 * 2 + w / 2 : w] = rounded(words[w]);
    return;
  }
#endif
  UNROLL
  for (int w = 0; w < count; ++w) {
    const unsigned at =
        element_at(side, outer + w / DEPTH_BLOCKS * 8 + lane() / 4, p + w % DEPTH_BLOCKS * BLOCK_K + lane() % 4);
    pair[w] = rounded(*(const LOCAL Word*)(staged + at));
  }
}

// Where a work-group stands along k. B's next fragment is read beside the current one, and A's over the blocks that
// have been used.
typedef struct {
  Stream a_stream;
  Stream b_stream;
  Word a[BLOCKS_M * DEPTH_BLOCKS];
  Word b[2][BLOCKS_N * DEPTH_BLOCKS];
  unsigned current;  // The stage that is being read.
  unsigned spent;    // The one before it. Everyone read its last fragment before the latest barrier.
} Progress;

FUNCTION void read_b(Progress* at, const LOCAL char* ring, int index) {
  UNROLL
  for (int j = 0; j < BLOCKS_N; j += 2)
    read_pair(side_b(), &at->b_stream, &at->b[index % 2][0], j, ring + at->current, index);
}

FUNCTION void multiply_step(Number totals[SUMS_N][SUMS_M], Progress* at, const LOCAL char* ring, Size left, Size depth,
                            bool copies_whole) {
  Number sums[SUMS_N][SUMS_M];
  clear(sums);
  UNROLL
  for (int index = 0; index < FRAGMENTS; ++index) {
    const int next = (index + 1) % FRAGMENTS;
    if (next == 0) {
      await_copies(STAGES - 2);
      group_barrier();
      at->spent = at->current;
      at->current = at->current == (STAGES - 1) * STAGE_BYTES ? 0 : at->current + STAGE_BYTES;
    }
    read_b(at, ring, next);
    UNROLL
    for (int i = 0; i < BLOCKS_M; ++i) {
      UNROLL
      for (int turn = 0; turn < BLOCKS_N; turn += 2) {
        const int j = i % 2 == 0 ? turn : BLOCKS_N - 2 - turn;  // Back and forth, so that neighbours share an operand.
        multiply_blocks(SUMS_BY_STEP ? &sums[j][2 * i] : &totals[j][2 * i],
                        SUMS_BY_STEP ? &sums[j + 1][2 * i] : &totals[j + 1][2 * i], &at->b[index % 2][j * DEPTH_BLOCKS],
                        &at->b[index % 2][(j + 1) * DEPTH_BLOCKS], &at->a[i * DEPTH_BLOCKS]);
      }
      if (i % 2 == 1 || i == BLOCKS_M - 1)
        read_pair(side_a(), &at->a_stream, at->a, i / 2 * 2, ring + at->current, next);
    }
    if (index == 0)
      copy_both(&at->a_stream, &at->b_stream, ring + at->spent, left - (STAGES - 1) * TILE_K, copies_whole);
  }
  if (SHARE == SPLIT_LINES) add_split_step(totals, sums, depth - left, depth);
  UNROLL
  for (int s = 0; PROMOTES && s < SUMS_N * SUMS_M; ++s)
    totals[s / SUMS_M][s % SUMS_M] = plus(totals[s / SUMS_M][s % SUMS_M], sums[s / SUMS_M][s % SUMS_M]);
}

FUNCTION void multiply(Number sums[SUMS_N][SUMS_M], Stream a, Stream b, Size depth, const LOCAL char* ring) {
  Progress at;
  at.a_stream = a;
  at.b_stream = b;
  at.current = 0;
  at.spent = (STAGES - 1) * STAGE_BYTES;
  const bool is_inside = a.extent == TILE_M && b.extent == TILE_N;
  const bool starts_whole = is_inside && depth >= (STAGES - 1) * TILE_K;
  NO_UNROLL
  for (int stage = 0; starts_whole && stage < STAGES - 1; ++stage) {
    copy_both(&at.a_stream, &at.b_stream, ring + stage * STAGE_BYTES, depth, true);
  }
  NO_UNROLL
  for (int stage = 0; !starts_whole && stage < STAGES - 1; ++stage) {
    copy_both(&at.a_stream, &at.b_stream, ring + stage * STAGE_BYTES, depth - stage * TILE_K, false);
  }
  await_copies(STAGES - 2);
  group_barrier();
  read_b(&at, ring, 0);
  UNROLL
  for (int i = 0; i < BLOCKS_M; i += 2) read_pair(side_a(), &at.a_stream, at.a, i, ring, 0);

  Size left = depth;
  if (is_inside) {
    NO_UNROLL
    for (; left >= STAGES * TILE_K; left -= TILE_K) multiply_step(sums, &at, ring, left, depth, true);
  }
  NO_UNROLL
  for (; left > 0; left -= TILE_K) multiply_step(sums, &at, ring, left, depth, false);
}

// How far a tile can move back to lie within the matrix, in steps that keep copies aligned and multiples of `run`.
FUNCTION int overhang(Side side, Size first, Size size, int run) {
  const int step = LARGER(run, side.along_k || SHIFTS ? 1 : COPY_BYTES / INPUT_BYTES);
  return size >= side.tile && size % step == 0 ? (int)LARGER(0, first + side.tile - size) : 0;
}

// Whole tiles have the faster loop, so one at the edge overlaps its neighbour where it can.
FUNCTION Tile moved_inside(Tile tile, Size m, Size n) {
  tile.shared_rows = overhang(side_a(), tile.row, m, ROW_RUN);
  tile.shared_columns = overhang(side_b(), tile.column, n, 1);
  tile.row -= tile.shared_rows;
  tile.column -= tile.shared_columns;
  return tile;
}

// For a tile that lies within the matrix, is all its own, and needs nothing of the old C.
FUNCTION void replace(Number sums[SUMS_N][SUMS_M], Output to, Epilogue epilogue) {
  UNROLL
  for (int j = 0; j < SUMS_N; ++j) {
    UNROLL
    for (int i = 0; i < SUMS_M; i += C_WIDTH) {
      GLOBAL ElementC* target = to.c + column_offset(j) * to.ld + row_offset(i);
      const Value run[2] = {finish_value(epilogue, sums[j][i], false, number(0), row_offset(i), column_offset(j)),
                            finish_value(epilogue, sums[j][i + C_WIDTH - 1], false, number(0),
                                         row_offset(i + C_WIDTH - 1), column_offset(j))};
#if STREAMS_C && C_WIDTH == 2 && !NARROW_ELEMENTS
      write_past_cache(target, run);
#else
      write_c(target, run, C_WIDTH);
#endif
    }
  }
}

KERNEL(THREADS)
gemm_mma(GRID_PARAMETERS) {
  LOCAL_POOL(ring, STAGES * STAGE_BYTES);
  LEAVE_IF_IDLE(first_group + group_index());
  const Tile dealt = TILE_AT(first_group + group_index(), TILE_M, TILE_N);
  const Tile tile = moved_inside(dealt, m, n);
  const Stream a_stream = stream_of(side_a(), a, a_offset, a_ld, a_stride, tile, tile.row, m);
  const Stream b_stream = stream_of(side_b(), b, b_offset, b_ld, b_stride, tile, tile.column, n);
  await_earlier_work();
  if (!tile.needed) return;

  Number sums[SUMS_N][SUMS_M];
  clear(sums);
  multiply(sums, a_stream, b_stream, tile.depth, ring);
  let_later_work_start();
#if SUMS_IN_CLUSTER
  if (is_clustered) return FINISH_STAGED(sums, tile, ring, STAGES * STAGE_BYTES, 2);
#endif
#if STAGES_C
  if (slices == 1 && beta == 0) return FINISH_STAGED(sums, tile, ring, STAGES * STAGE_BYTES, 1);
#endif
  const bool is_plain = !STAGES_C && SHARE == ALL_LINES && UPLO == FULL && is_zero(beta) && slices == 1;
  if (is_plain && tile.shared_rows + tile.shared_columns == 0 && tile.row + TILE_M <= m && tile.column + TILE_N <= n) {
    replace(sums, OUTPUT_AT(tile, first_row(), first_column()), OWN_EPILOGUE(tile));
  } else {
    FINISH(sums, tile);
  }
}
