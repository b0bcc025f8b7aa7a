// GEMM for sm_90a. The grid is persistent: each cluster of work-groups takes tile after tile. In a work-group, one
// thread has TMA fill a ring of STAGES buffers, and CONSUMERS warp groups multiply from it, each for its
// own rows. The two work-groups of a cluster share one operand, and each fetches half of it for both.

#define TILE_K (128 / INPUT_BYTES)
#define BLOCKS (SUMS_M / 2)  // Of 64 rows, in each consumer.
#define A_BYTES (TILE_M * 128)
#define STAGE_BYTES (A_BYTES + B_LINES * 128)
#define STORE_BYTES (STORE_COLUMNS * 128)

// The units read tf32 from local memory only where it lies along k. Any other A goes through registers.
#define A_IN_REGISTERS (INPUT_BYTES == 4 && !A_ALONG_K)

FUNCTION unsigned lane() { return thread_index() % 32; }
FUNCTION unsigned warp() { return thread_index() / 32 % 4; }
FUNCTION unsigned consumer() { return thread_index() / 128; }

// Rows that go through registers are dealt out so that a warp's reads fall into different banks.
FUNCTION int first_row() {
  const unsigned first = consumer() * BLOCKS * 64;
  const unsigned g = lane() / 4;
  if (!A_IN_REGISTERS) return first + warp() * 16 + g;
  return first + warp() / 2 * 32 + g / 2 % 2 * 16 + warp() % 2 * 8 + g / 4 * 4 + g % 2 * 2;
}

FUNCTION int first_column() { return lane() % 4 * 2; }
FUNCTION int row_offset(int i) { return i / 2 * 64 + i % 2 * (A_IN_REGISTERS ? 1 : 8); }
FUNCTION int column_offset(int j) { return j / 2 * 8 + j % 2; }

// Local memory holds the stages, the buffers for C, and then two barriers for each stage.
struct Ring {
  unsigned base;
  unsigned stage = 0;
  unsigned parity = 0;

  __device__ unsigned a() const { return base + stage * STAGE_BYTES; }
  __device__ unsigned b() const { return a() + A_BYTES; }
  __device__ unsigned stores() const { return base + STAGES * STAGE_BYTES; }
  __device__ unsigned filled() const { return stores() + CONSUMERS * STORE_BUFFERS * STORE_BYTES + stage * 8; }
  __device__ unsigned emptied() const { return filled() + STAGES * 8; }

  __device__ void advance() {
    if (++stage < STAGES) return;
    stage = 0;
    parity ^= 1;
  }
};

FUNCTION unsigned rank() { return blockIdx.x % CLUSTER; }

// With two `parts`, the other work-group of the cluster fetches half of the lines.
FUNCTION void load_operand(unsigned to, unsigned barrier, const TensorMap* map, bool along_k, int lines, int parts,
                           unsigned outer, unsigned p, unsigned matrix) {
  const unsigned first = parts > 1 ? rank() * (along_k ? lines : TILE_K) / parts : 0;
  if (along_k) return load_box(to + first * 128, barrier, map, p, outer + first, matrix, parts > 1);
  UNROLL
  for (int block = 0; block < lines; block += TILE_K) {
    load_box(to + (block + first) * 128, barrier, map, outer + block, p + first, matrix, parts > 1);
  }
}

FUNCTION void produce(Ring& ring, Tile tile, const TensorMap* a, bool a_is_shared, const TensorMap* b,
                      bool b_is_shared) {
  NO_UNROLL
  for (unsigned p = tile.first_k; p < tile.first_k + tile.depth; p += TILE_K, ring.advance()) {
    await_phase(ring.emptied(), ring.parity ^ 1);
    arrive_expecting(ring.filled(), STAGE_BYTES);
    load_operand(ring.a(), ring.filled(), a, A_ALONG_K, TILE_M, CLUSTER_N, tile.row, p, a_is_shared ? 0 : tile.matrix);
    load_operand(ring.b(), ring.filled(), b, B_ALONG_K, B_LINES, CLUSTER_M, tile.column, p,
                 b_is_shared ? 0 : tile.matrix);
  }
}

// Each warp tells each producer of the cluster.
FUNCTION void release(unsigned emptied) {
  if (lane() < CLUSTER) arrive_at(emptied, lane());
}

// Starts the four products of the ring's current step. `own` is the consumer's index, as a value of the whole warp.
FUNCTION void start_step(float sums[SUMS_N][SUMS_M], const Ring& ring, unsigned own, bool adds) {
  await_phase(ring.filled(), ring.parity);
#if A_IN_REGISTERS
  unsigned a[BLOCKS][4][4];
  UNROLL
  for (int block = 0; block < BLOCKS; ++block) {
    const unsigned row = first_row() + row_offset(2 * block);
    UNROLL
    for (int quad = 0; quad < 8; ++quad) {
      const unsigned p = quad * 4 + lane() % 4;
      const unsigned address = ring.a() + (row / 32 * 32 + p) * 128 + (row % 32 * 4 ^ p % 8 * 16);
      unsigned* pair = &a[block][quad / 2][quad % 2 * 2];
      asm volatile("ld.shared.v2.b32 {%0,%1}, [%2];" : "=r"(pair[0]), "=r"(pair[1]) : "r"(address) : "memory");
    }
  }
#else
  const unsigned long long a = describe(ring.a() + own * BLOCKS * 8192, A_ALONG_K);
#endif
  const unsigned long long b = describe(ring.b(), B_ALONG_K);
  open_products();
  UNROLL
  for (int part = 0; part < 4; ++part) {
    UNROLL
    for (int block = 0; block < BLOCKS; ++block) {
#if A_IN_REGISTERS
      const unsigned* a_part = a[block][part];
#else
      const unsigned long long a_part = a + (block * 8192 + part * (A_ALONG_K ? 32 : 2048)) / 16;
#endif
      start_product(sums, 2 * block, a_part, b + part * (B_ALONG_K ? 32 : 2048) / 16, adds || part > 0);
    }
  }
  close_products();
}

// Where a step needs the registers of the one before, it waits for that, and the other consumer keeps the units busy.
FUNCTION void consume(float totals[SUMS_N][SUMS_M], Ring& ring, unsigned own, unsigned depth) {
  constexpr bool overlaps = !A_IN_REGISTERS && SHARE == ALL_LINES;
  float sums[SUMS_N][SUMS_M];
  if (SHARE == SPLIT_LINES) clear(totals);
    // The first product overwrites its sums. Yet unless they have values, NVRTC 12 has each product wait for the last.
#if __CUDACC_VER_MAJOR__ < 13
  clear(SHARE == SPLIT_LINES ? sums : totals);
#endif
  unsigned previous = 0;
  NO_UNROLL
  for (unsigned p = 0; p < depth; p += TILE_K, ring.advance()) {
    start_step(SHARE == SPLIT_LINES ? sums : totals, ring, own, SHARE == ALL_LINES && p > 0);
    await_products(overlaps ? 1 : 0);
    if (!overlaps || p > 0) release(overlaps ? previous : ring.emptied());
    previous = ring.emptied();
    if (SHARE == SPLIT_LINES) {
      pin(sums);
      add_split_step(totals, sums, p, depth);
    }
  }
  if (overlaps) {
    await_products(0);
    release(previous);
  }
  pin(totals);
}

#if STORE_BUFFERS > 0
// Hands the tile to TMA in boxes of 64 rows, which it writes while the next tile is multiplied.
FUNCTION void store_tile(float sums[SUMS_N][SUMS_M], Epilogue epilogue, const TensorMap* c, Tile tile, unsigned buffers,
                         unsigned own, unsigned& stored) {
  const bool leads = thread_index() % 128 == 0;
  const unsigned within = (lane() / 16 * 8 + lane() % 8) * 128 + ((warp() * 2 + lane() / 8 % 2) ^ lane() % 8) * 16;
  UNROLL
  for (int i = 0; i < SUMS_M; i += 2) {
    UNROLL
    for (int first = 0; first < TILE_N; first += STORE_COLUMNS) {
      const unsigned buffer = buffers + (own * STORE_BUFFERS + stored++ % STORE_BUFFERS) * STORE_BYTES;
      if (leads) await_stores_read(STORE_BUFFERS - 1);
      warp_group_barrier(own);
      UNROLL
      for (int column = 0; column < STORE_COLUMNS; column += 16) {
        unsigned pairs[4];
        UNROLL
        for (int block = 0; block < 4; ++block) {
          const int j = (first + column) / 4 + block / 2 * 2;
          const int row = i + block % 2;
          pairs[block] =
              narrow_pair(finish_value(epilogue, sums[j][row], false, 0, row_offset(row), column_offset(j)),
                          finish_value(epilogue, sums[j + 1][row], false, 0, row_offset(row), column_offset(j + 1)));
        }
        write_blocks(buffer + column * 128 + within, pairs);
      }
      show_to_tma();
      warp_group_barrier(own);
      if (leads) store_box(c, buffer, tile.row + (own * BLOCKS + i / 2) * 64, tile.column + first, tile.matrix);
    }
  }
}
#endif

// A work-group's own tile within its cluster's. It may lie outside the matrix.
FUNCTION Tile own_tile(Index item, Index m, Index n, Index k, Index slice_depth, Index slices, Index band) {
  Tile tile = tile_at(item, m, n, k, slice_depth, slices, band, CLUSTER_M * TILE_M, CLUSTER_N * TILE_N);
  tile.row += rank() % CLUSTER_M * TILE_M;
  tile.column += rank() / CLUSTER_M * TILE_N;
  return tile;
}

#if CLUSTER > 1
#define CLUSTERED __cluster_dims__(CLUSTER, 1, 1)
#else
#define CLUSTERED
#endif

// `c_is_mapped` says that TMA may write C.
KERNEL_OF_RESIDENT(THREADS, RESIDENT)
CLUSTERED gemm_wgmma(GRID_PARAMETERS, const __grid_constant__ TensorMap a_map, const __grid_constant__ TensorMap b_map,
                     const __grid_constant__ TensorMap c_map, int c_is_mapped) {
  LOCAL_POOL(pool, 0);
  Ring ring{local_address(pool)};
  const unsigned own = __shfl_sync(~0U, consumer(), 0);
  const Index items = count_items(m, n, batch, slices, CLUSTER_M * TILE_M, CLUSTER_N * TILE_N);
  const Index clusters = gridDim.x / CLUSTER;
  if (thread_index() == 128 * CONSUMERS) {
    prefetch_map(&a_map);
    prefetch_map(&b_map);
  }
  if (thread_index() < STAGES) {
    const Ring stage{ring.base, thread_index()};
    init_barrier(stage.filled(), 1);
    init_barrier(stage.emptied(), 4 * CONSUMERS * CLUSTER);
  }
  publish_barriers();
  await_earlier_work();

  if (own == CONSUMERS) {
    if (MOVES_REGISTERS) give_up_registers(40);
    if (thread_index() == 128 * CONSUMERS) {
      for (Index item = blockIdx.x / CLUSTER; item < items; item += clusters) {
        const Tile tile = own_tile(item, m, n, k, slice_depth, slices, band);
        if (tile.needed) produce(ring, tile, &a_map, a_stride == 0, &b_map, b_stride == 0);
      }
      let_later_work_start();
      // The barriers must outlast the other work-group's last arrivals.
      for (int left = CLUSTER > 1 ? STAGES : 0; left > 0; --left, ring.advance()) {
        await_phase(ring.emptied(), ring.parity ^ 1);
      }
    }
  } else {
    if (MOVES_REGISTERS) take_registers(232);
    unsigned stored = 0;
    for (Index item = blockIdx.x / CLUSTER; item < items; item += clusters) {
      const Tile tile = own_tile(item, m, n, k, slice_depth, slices, band);
      if (!tile.needed) continue;
      float sums[SUMS_N][SUMS_M];
      consume(sums, ring, own, tile.depth);
      if (item + clusters >= items) let_later_work_start();
#if STORE_BUFFERS > 0
      if (c_is_mapped) {
        store_tile(sums, OWN_EPILOGUE(tile), &c_map, tile, ring.stores(), own, stored);
        continue;
      }
#endif
      FINISH(sums, tile);
    }
    if (stored > 0) await_stores_read(0);
  }
}
