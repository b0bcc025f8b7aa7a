// How a tile goes to C through local memory. Neighbouring work-items then write neighbouring rows, whichever sums they
// held, and a cluster of two work-groups can add up their slices of k on the way.
//
// STAGING_THREADS work-items take part, and each writes STORE_RUN rows at once.
#if STAGES_C || SUMS_IN_CLUSTER

// A barrier for those work-items.
FUNCTION void staging_barrier();

#define STAGED_PITCH (TILE_M + (ROW_RUN == 1 ? 4 : 8))
#define STAGED_COLUMNS(bytes) ((bytes) / (STAGED_PITCH * (int)sizeof(Scalar)))
#define COLUMN_RUNS (TILE_M / STORE_RUN)
#define COLUMN_LANES SMALLER(COLUMN_RUNS & -COLUMN_RUNS, SMALLER(32, STAGING_THREADS))
#define COLUMNS_AT_ONCE (STAGING_THREADS / COLUMN_LANES)

#if SUMS_IN_CLUSTER
#define cluster_barrier() asm volatile("barrier.cluster.arrive;\nbarrier.cluster.wait;" ::: "memory")

#if defined(TYPE_I8)
#define WORD "r"
#else
#define WORD "f"
#endif

// To the same place in the local memory of the cluster's work-group `rank`.
FUNCTION void write_remote(Scalar* to, unsigned rank, const Scalar* from) {
  unsigned at;
  asm("mapa.shared::cluster.u32 %0, %1, %2;" : "=r"(at) : "r"(local_address(to)), "r"(rank));
#if defined(TYPE_F64) && ROW_RUN == 2
  asm volatile("st.shared::cluster.v2.f64 [%0], {%1,%2};" ::"r"(at), "d"(from[0]), "d"(from[1]) : "memory");
#elif defined(TYPE_F64)
  asm volatile("st.shared::cluster.f64 [%0], %1;" ::"r"(at), "d"(from[0]) : "memory");
#elif ROW_RUN == 4
  asm volatile("st.shared::cluster.v4.b32 [%0], {%1,%2,%3,%4};" ::"r"(at), WORD(from[0]), WORD(from[1]), WORD(from[2]),
               WORD(from[3])
               : "memory");
#elif ROW_RUN == 2
  asm volatile("st.shared::cluster.v2.b32 [%0], {%1,%2};" ::"r"(at), WORD(from[0]), WORD(from[1]) : "memory");
#else
  asm volatile("st.shared::cluster.b32 [%0], %1;" ::"r"(at), WORD(from[0]) : "memory");
#endif
}
#else
#define cluster_barrier()
#define write_remote(to, rank, from)
#endif

// The columns that go through the buffers together. Each of the `ranks` work-groups finishes `share` of them, and its
// buffer has that many for each slice.
typedef struct {
  LOCAL Scalar* buffer;
  int ranks;  // A constant: 1 or 2.
  int rank;
  int share;
  int first;
} Pass;

FUNCTION void pass_barrier(Pass pass) {
  if (pass.ranks > 1) cluster_barrier();
  if (pass.ranks == 1) staging_barrier();
}

FUNCTION void deal_out(Scalar sums[SUMS_N][SUMS_M], Pass pass) {
  UNROLL
  for (int j = 0; j < SUMS_N; ++j) {
    const int column = first_column() + column_offset(j) - pass.first;
    const bool is_inside = (unsigned)column < pass.share * pass.ranks;
    const int owner = pass.ranks > 1 && column >= pass.share;
    LOCAL Scalar* to = pass.buffer + ((pass.rank - owner) * pass.share + column) * STAGED_PITCH + first_row();
    UNROLL
    for (int i = 0; i < SUMS_M; i += ROW_RUN) {
      if (is_inside && owner != pass.rank) write_remote(to + row_offset(i), owner, &sums[j][i]);
      if (is_inside && owner == pass.rank) write_local(to + row_offset(i), &sums[j][i], ROW_RUN);
    }
  }
}

FUNCTION void write_share(Pass pass, Output to, Epilogue epilogue) {
  const int first = pass.first + pass.rank * pass.share;
  const int end = SMALLER(first + pass.share, to.columns);
  const int top = thread_index() % COLUMN_LANES * STORE_RUN;
  const bool adds_old = pass.ranks > 1 && epilogue.beta != 0;
  int column = LARGER(first, to.shared_columns) + thread_index() / COLUMN_LANES;
  const LOCAL Scalar* from = pass.buffer + (column - first) * STAGED_PITCH + top;
  GLOBAL ElementC* line = to.c + column * to.ld + top;
  _Pragma("unroll 4") for (; column < end; column += COLUMNS_AT_ONCE, from += COLUMNS_AT_ONCE * STAGED_PITCH,
                                           line += COLUMNS_AT_ONCE * to.ld) {
    UNROLL
    for (int down = 0; down < TILE_M; down += COLUMN_LANES * STORE_RUN) {
      const int row = top + down;
      const bool is_needed = row >= to.shared_rows && row < to.rows && is_written(UPLO, row, column + to.diagonal);
      Scalar sums[STORE_RUN];
      Scalar other[STORE_RUN];
      Value values[STORE_RUN] = {0};
      read_local(sums, from + down, STORE_RUN);
      if (pass.ranks > 1) read_local(other, from + pass.share * STAGED_PITCH + down, STORE_RUN);
      if (adds_old && is_needed) read_c(values, line + down, STORE_RUN);
      UNROLL
      for (int e = 0; e < STORE_RUN; ++e)
        values[e] =
            finish_value(epilogue, pass.ranks > 1 ? sums[e] + other[e] : sums[e], adds_old, values[e], row + e, column);
      if (is_needed) write_c(line + down, values, STORE_RUN);
    }
  }
}

// `to` and the epilogue are at the tile's corner, and the buffer holds `room` columns. Others may still be reading it.
// Without a cluster, beta must be 0.
FUNCTION void finish_staged(Scalar sums[SUMS_N][SUMS_M], Output to, Epilogue epilogue, LOCAL Scalar* buffer, int room,
                            int ranks, int rank, int is_clustered) {
  // As in `finish`, the multiplication keeps the sums apart from the stores' registers. Slices are multiplied by 1.
  UNROLL
  for (int s = 0; !CONVERTS_SUMS && s < SUMS_N * SUMS_M; ++s)
    sums[s / SUMS_M][s % SUMS_M] *= ranks > 1 ? (Scalar)is_clustered : (Scalar)epilogue.alpha;
  if (!CONVERTS_SUMS && ranks == 1) epilogue.alpha = 1;
  const int passes = CEIL_DIV(TILE_N / ranks, room / ranks);
  Pass pass = {buffer, ranks, rank, CEIL_DIV(TILE_N / ranks, passes), 0};
  NO_UNROLL
  do {
    pass_barrier(pass);
    deal_out(sums, pass);
    pass_barrier(pass);
    write_share(pass, to, epilogue);
    pass.first += pass.share * ranks;
  } while (passes > 1 && pass.first < to.columns);
}

// For a kernel that has GRID_PARAMETERS, and a buffer of so many bytes.
#define FINISH_STAGED(sums, tile, buffer, bytes, ranks)                                                   \
  finish_staged(sums, OUTPUT_AT(tile, 0, 0), EPILOGUE_AT(tile.matrix, (Size)tile.row, (Size)tile.column), \
                (LOCAL Scalar*)(buffer), STAGED_COLUMNS(bytes), ranks, ranks > 1 ? (int)tile.slice : 0, is_clustered)

#endif
