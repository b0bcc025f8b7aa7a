// GEMM for sm_90a. The grid is persistent: each cluster of work-groups takes tile after tile. In a work-group, one
// thread has TMA fill a ring of STAGES buffers, and CONSUMERS warp groups multiply from it, each for its
// own rows. The two work-groups of a cluster share one operand, and each fetches half of it for both.
//
// In a variable batch, the groups are runs of B's and C's columns. The last tile of each fetches and multiplies only so
// many multiples of WIDTH_STEP as it needs.

#define TILE_K (128 / INPUT_BYTES)
#if defined(VARIABLE)
#define IS_GROUPED true
#else
#define IS_GROUPED false
#endif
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
FUNCTION void staging_barrier() { asm volatile("bar.sync 4, %0;" ::"n"(128 * CONSUMERS) : "memory"); }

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

// An input as TMA sees it. Every field but the maps and sizes is a constant of the program.
//
// TMA is slow to fill in the zeros for what lies outside a matrix. So the box at the edge has a map of its own, for
// `edge` outer indices, and those beyond it are left out. Their sums are never stored.
struct Input {
  const TensorMap* map;
  const TensorMap* edge_map;
  int edge;
  int size;
  bool is_shared;  // By the matrices of a batch.
  bool along_k;
  int lines;
  int parts;          // With two, the other work-group of the cluster fetches half of the lines.
  bool is_read_once;  // So it may leave the cache first. A batch can lose by that.
  bool is_grouped;    // Then `size` is where the group ends, and several boxes for the edge may fetch its last columns.

  // Outer indices of a box.
  __device__ int span() const { return along_k ? lines / parts : TILE_K; }
  __device__ int fetched_from(int outer) const {
    if (is_grouped) return CEIL_DIV(LARGER(0, SMALLER(size - outer, span())), edge) * edge;
    return outer >= size ? 0 : size - outer <= edge ? edge : span();
  }
};

FUNCTION unsigned bytes_of_step(const Input& input, int outer) {
  unsigned bytes = 0;
  UNROLL
  for (int line = 0; line < input.lines; line += input.span()) bytes += input.fetched_from(outer + line) * 128;
  return bytes;
}

FUNCTION void load_operand(unsigned to, unsigned barrier, const Input& input, int outer, unsigned p, unsigned matrix) {
  const bool for_all = input.parts > 1;
  const unsigned part = for_all ? rank() : 0;
  if (input.is_shared) matrix = 0;
  UNROLL
  for (int block = 0; block < (input.along_k ? 1 : input.lines); block += TILE_K) {
    const int line = input.along_k ? part * input.span() : block;
    const unsigned deeper = input.along_k ? 0 : part * TILE_K / input.parts;
    const int fetched = input.fetched_from(outer + line);
    if (fetched == 0) continue;
    if (input.is_grouped && fetched < input.span()) {
      NO_UNROLL
      for (int next = line; next < line + fetched; next += input.edge)
        load_box(to + next * 128, barrier, input.edge_map, p, outer + next, matrix, for_all, false);
      continue;
    }
    load_box(to + (line + deeper) * 128, barrier, fetched == input.span() ? input.map : input.edge_map,
             input.along_k ? p : outer + line, input.along_k ? outer + line : p + deeper, matrix, for_all,
             input.is_read_once);
  }
}

FUNCTION void produce(Ring& ring, Tile tile, const Input& a, const Input& b) {
  const unsigned bytes = bytes_of_step(a, tile.row) + bytes_of_step(b, tile.column);
  NO_UNROLL
  for (unsigned p = tile.first_k; p < tile.first_k + tile.depth; p += TILE_K, ring.advance()) {
    await_phase(ring.emptied(), ring.parity ^ 1);
    arrive_expecting(ring.filled(), bytes);
    load_operand(ring.a(), ring.filled(), a, tile.row, p, tile.matrix);
    load_operand(ring.b(), ring.filled(), b, tile.column, p, tile.matrix);
  }
}

// Each warp tells each producer of the cluster.
FUNCTION void release(unsigned emptied) {
  if (lane() < CLUSTER) arrive_at(emptied, lane());
}

// Starts the four products of the ring's current step. `own` is the consumer's index, as a value of the whole warp.
FUNCTION void start_step(Scalar sums[SUMS_N][SUMS_M], const Ring& ring, unsigned own, bool adds, int width) {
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
      start_product(sums, 2 * block, a_part, b + part * (B_ALONG_K ? 32 : 2048) / 16, adds || part > 0, width);
    }
  }
  close_products();
}

#define BOXES (BLOCKS * TILE_N / STORE_COLUMNS)

// A consumer's part of a 16-bit tile on its way to TMA, which writes it in boxes of 64 rows.
struct Stores {
  const TensorMap* map;
  unsigned buffers;
  unsigned own;
  unsigned started = 0;  // Boxes, of all tiles.
  int left = 0;          // Of this one.
  unsigned row;
  unsigned column;
  unsigned matrix;
  unsigned pairs[BOXES][STORE_COLUMNS / 4];
#if defined(VARIABLE)
  ElementC* c;
  Size ld;
  unsigned m;
  unsigned n;  // Where the group ends.
#endif
};

#if MAPS_C
FUNCTION void finish_box(Stores& stores, int box, Scalar sums[SUMS_N][SUMS_M], Epilogue epilogue) {
  UNROLL
  for (int pair = 0; pair < STORE_COLUMNS / 4; ++pair) {
    const int j = box % (BOXES / BLOCKS) * STORE_COLUMNS / 4 + pair / 2 * 2;
    const int i = box / (BOXES / BLOCKS) * 2 + pair % 2;
    stores.pairs[box][pair] =
        narrow_pair(finish_value(epilogue, sums[j][i], false, 0, row_offset(i), column_offset(j)),
                    finish_value(epilogue, sums[j + 1][i], false, 0, row_offset(i), column_offset(j + 1)));
  }
}

#if defined(VARIABLE)
// TMA would write a group's last box on into the next group.
FUNCTION void copy_box(const Stores& stores, unsigned buffer, unsigned row, unsigned column) {
  const unsigned run = thread_index() % 8;
  NO_UNROLL
  for (unsigned line = thread_index() % 128 / 8; column + line < stores.n && row + run * 8 < stores.m; line += 16) {
    uint4 words;
    asm volatile("ld.shared.v4.b32 {%0,%1,%2,%3}, [%4];"
                 : "=r"(words.x), "=r"(words.y), "=r"(words.z), "=r"(words.w)
                 : "r"(buffer + line * 128 + (run ^ line % 8) * 16)
                 : "memory");
    *(uint4*)(stores.c + (column + line) * stores.ld + row + run * 8) = words;
  }
}
#endif

FUNCTION void start_store(Stores& stores, int box) {
  const unsigned top = stores.row + box / (BOXES / BLOCKS) * 64;
  const unsigned first = stores.column + box % (BOXES / BLOCKS) * STORE_COLUMNS;
#if defined(VARIABLE)
  if (first >= stores.n) return;
#endif
  const bool leads = thread_index() % 128 == 0;
  const unsigned within = (lane() / 16 * 8 + lane() % 8) * 128 + ((warp() * 2 + lane() / 8 % 2) ^ lane() % 8) * 16;
  const unsigned buffer = stores.buffers + stores.started++ % STORE_BUFFERS * STORE_BYTES;
  if (leads) await_stores_read(STORE_BUFFERS - 1);
  warp_group_barrier(stores.own);
  // Registers can be indexed only by constants.
  UNROLL
  for (int each = 0; each < BOXES; ++each) {
    if (each != box) continue;
    UNROLL
    for (int column = 0; column < STORE_COLUMNS; column += 16)
      write_blocks(buffer + column * 128 + within, &stores.pairs[each][column / 4]);
  }
  show_to_tma();
  warp_group_barrier(stores.own);
#if defined(VARIABLE)
  if (first + STORE_COLUMNS > stores.n) {
    if (leads) count_as_store();
    return copy_box(stores, buffer, top, first);
  }
#endif
  if (leads) store_box(stores.map, buffer, top, first, stores.matrix);
}

// With DEFERS_STORES, the tile waits in registers, and each step of the next one stores a box beside its products.
FUNCTION void store_tile(Stores& stores, Scalar sums[SUMS_N][SUMS_M], Epilogue epilogue, Tile tile) {
  stores.row = tile.row + stores.own * BLOCKS * 64;
  stores.column = tile.column;
  stores.matrix = IS_GROUPED ? 0 : tile.matrix;
  stores.left = DEFERS_STORES ? BOXES : 0;
  UNROLL
  for (int box = 0; box < BOXES; ++box) {
    finish_box(stores, box, sums, epilogue);
    if (!DEFERS_STORES) start_store(stores, box);
  }
}
#endif

// Stores the boxes that wait, but for the last `kept`.
FUNCTION void store_deferred(Stores& stores, int kept) {
#if MAPS_C && DEFERS_STORES
  NO_UNROLL
  while (stores.left > kept) start_store(stores, BOXES - stores.left--);
#endif
}

// The first product overwrites its sums. Yet unless they have values, NVRTC 12 has each product wait for the last; and
// so does 13 where the products have several widths.
#if __CUDACC_VER_MAJOR__ < 13 || defined(VARIABLE)
#define CLEARS_SUMS 1
#else
#define CLEARS_SUMS 0
#endif

#if PROMOTES
// Each block of 64 rows takes its turn in one set of sums, while the other consumer keeps the units busy.
FUNCTION void consume(Scalar totals[SUMS_N][SUMS_M], Ring& ring, unsigned own, unsigned depth, Stores& stores,
                      int width) {
  Scalar sums[SUMS_N][SUMS_M];
  clear(totals);
#if CLEARS_SUMS
  clear(sums);
#endif
  NO_UNROLL
  for (unsigned p = 0; p < depth; p += TILE_K, ring.advance()) {
    await_phase(ring.filled(), ring.parity);
    const unsigned long long a = describe(ring.a() + own * BLOCKS * 8192, true);
    const unsigned long long b = describe(ring.b(), true);
    UNROLL
    for (int block = 0; block < BLOCKS; ++block) {
      pin(sums, 2);
      open_products();
      UNROLL
      for (int part = 0; part < 4; ++part)
        start_product(sums, 0, a + (block * 8192 + part * 32) / 16, b + part * 32 / 16, part > 0, width);
      close_products();
      await_products(0);
      pin(sums, 2);
      if (block == BLOCKS - 1) release(ring.emptied());
      UNROLL
      for (int s = 0; s < width / 2; ++s) totals[s / 2][2 * block + s % 2] += sums[s / 2][s % 2];
    }
    store_deferred(stores, p + TILE_K >= depth ? 0 : LARGER(0, stores.left - 1));
  }
}
#else
// Where a step needs the registers of the one before, it waits for that, and the other consumer keeps the units busy.
FUNCTION void consume(Scalar totals[SUMS_N][SUMS_M], Ring& ring, unsigned own, unsigned depth, Stores& stores,
                      int width) {
  constexpr bool overlaps = !A_IN_REGISTERS && SHARE == ALL_LINES;
  Scalar sums[SUMS_N][SUMS_M];
  if (SHARE == SPLIT_LINES) clear(totals);
#if CLEARS_SUMS
  clear(SHARE == SPLIT_LINES ? sums : totals);
#endif
  unsigned previous = 0;
  NO_UNROLL
  for (unsigned p = 0; p < depth; p += TILE_K, ring.advance()) {
    start_step(SHARE == SPLIT_LINES ? sums : totals, ring, own, SHARE == ALL_LINES && p > 0, width);
    await_products(overlaps ? 1 : 0);
    if (!overlaps || p > 0) release(overlaps ? previous : ring.emptied());
    previous = ring.emptied();
    store_deferred(stores, p + TILE_K >= depth ? 0 : LARGER(0, stores.left - 1));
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
#endif

// The epilogue's vectors would be a long wait, with the tensor cores idle. `corner` is that of the tile.
FUNCTION void prefetch_vectors(Epilogue corner) {
  const int line = thread_index() % 32 * 8;
#if defined(BIAS)
  prefetch_to_l1(BIAS_AT(corner, SMALLER(line, TILE_M - 1), SMALLER(line, TILE_N - 1)));
#endif
#if defined(SCALES)
  prefetch_to_l1(SCALE_A_AT(corner, SMALLER(line, TILE_M - 1)));
  prefetch_to_l1(SCALE_B_AT(corner, SMALLER(line, TILE_N - 1)));
#endif
}

// A work-group's own tile within its cluster's. It may lie outside the matrix.
#define OWN_TILE(item) own_part(TILE_AT(item, CLUSTER_M* TILE_M, CLUSTER_N* TILE_N))

FUNCTION Tile own_part(Tile tile) {
  tile.row += rank() % CLUSTER_M * TILE_M;
  tile.column += rank() / CLUSTER_M * TILE_N;
  return tile;
}

#if CLUSTER > 1
#define CLUSTERED __cluster_dims__(CLUSTER, 1, 1)
#else
#define CLUSTERED
#endif

#define MAP(name) const __grid_constant__ TensorMap name

// `c_is_mapped` says that TMA may write C.
KERNEL_OF_RESIDENT(THREADS, RESIDENT)
CLUSTERED gemm_wgmma(GRID_PARAMETERS, MAP(a_map), MAP(a_edge_map), int a_edge, MAP(b_map), MAP(b_edge_map), int b_edge,
                     MAP(c_map), int c_is_mapped) {
  const Input a_input{
      &a_map, &a_edge_map, a_edge, (int)m, a_stride == 0, A_ALONG_K, TILE_M, CLUSTER_N, batch == 1 && n <= TILE_N,
      false};
  Input b_input{&b_map,    &b_edge_map,   IS_GROUPED ? SMALLER(WIDTH_STEP, TILE_N / CLUSTER_M) : b_edge,
                (int)n,    b_stride == 0, B_ALONG_K,
                B_LINES,   CLUSTER_M,     batch == 1 && m <= TILE_M,
                IS_GROUPED};
  LOCAL_POOL(pool, 0);
  Ring ring{local_address(pool)};
  const unsigned own = __shfl_sync(~0U, consumer(), 0);
  const Index items = COUNT_ITEMS(CLUSTER_M * TILE_M, CLUSTER_N * TILE_N);
  const Index clusters = gridDim.x / CLUSTER;
  if (thread_index() == 128 * CONSUMERS) {
    prefetch_map(&a_map);
    prefetch_map(&b_map);
    if (a_edge > 0) prefetch_map(&a_edge_map);
    if (b_edge > 0) prefetch_map(&b_edge_map);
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
        const Tile tile = OWN_TILE(item);
        b_input.size = (int)n;
        if (tile.needed) produce(ring, tile, a_input, b_input);
      }
      let_later_work_start();
      // The barriers must outlast the other work-group's last arrivals.
      for (int left = CLUSTER > 1 ? STAGES : 0; left > 0; --left, ring.advance()) {
        await_phase(ring.emptied(), ring.parity ^ 1);
      }
    }
  } else {
    if (MOVES_REGISTERS) take_registers(232);
    Stores stores{&c_map, ring.stores() + own * STORE_BUFFERS * STORE_BYTES, own};
    for (Index item = blockIdx.x / CLUSTER; item < items; item += clusters) {
      const Tile tile = OWN_TILE(item);
      if (!tile.needed) continue;
      Scalar sums[SUMS_N][SUMS_M];
      prefetch_vectors(EPILOGUE_AT(tile.matrix, tile.row, tile.column));
      // The narrowest that covers the tile.
#define CONSUME(columns, names)                                  \
  if (columns == TILE_N || (int)n - (int)tile.column <= columns) \
    consume(sums, ring, own, tile.depth, stores, columns);       \
  else
      EACH_WIDTH(CONSUME) {}
      if (item + clusters >= items) let_later_work_start();
#if SUMS_IN_CLUSTER
      // Such a work-group has one item, so its ring is free.
      if (is_clustered) return FINISH_STAGED(sums, tile, pool, STAGES * STAGE_BYTES, 2);
#endif
#if MAPS_C
      if (c_is_mapped) {
#if defined(VARIABLE)
        stores.c = MATRIX_OF(c, 0), stores.ld = c_ld, stores.m = m, stores.n = n;
#endif
        store_tile(stores, sums, OWN_EPILOGUE(tile), tile);
        continue;
      }
#endif
#if STAGES_C
      if (slices == 1 && beta == 0) {
        if (tile.column < n)
          FINISH_STAGED(sums, tile, pool + STAGES * STAGE_BYTES, CONSUMERS * STORE_BUFFERS * STORE_BYTES, 1);
        continue;
      }
#endif
      FINISH(sums, tile);
    }
    store_deferred(stores, 0);
    if (stores.started > 0) await_stores_read(0);
  }
}
