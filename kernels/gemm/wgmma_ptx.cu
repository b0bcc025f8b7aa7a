// The instructions of sm_90a: barriers in local memory, TMA, clusters and warp-group products. Local
// memory is named by 32-bit addresses.

typedef struct __align__(64) {
  unsigned long long opaque[16];
}
TensorMap;

FUNCTION void prefetch_map(const TensorMap* map) { asm volatile("prefetch.tensormap [%0];" ::"l"(map) : "memory"); }

#define prefetch_to_l1(address) asm volatile("prefetch.global.L1 [%0];" ::"l"(address))

FUNCTION void init_barrier(unsigned barrier, unsigned arrivals) {
  asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(barrier), "r"(arrivals) : "memory");
}

// After this, all of the cluster and TMA see the barriers.
FUNCTION void publish_barriers() {
  asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
  if (CLUSTER == 1) return group_barrier();
  asm volatile("barrier.cluster.arrive.aligned;\nbarrier.cluster.wait.aligned;" ::: "memory");
}

// Returns once the barrier has left the phase of this parity.
FUNCTION void await_phase(unsigned barrier, unsigned parity) {
  asm volatile(
      "{\n.reg .pred done;\nagain:\nmbarrier.try_wait.parity.shared::cta.b64 done, [%0], %1;\n@!done bra again;\n}" ::
          "r"(barrier),
      "r"(parity)
      : "memory");
}

FUNCTION void arrive_expecting(unsigned barrier, unsigned bytes) {
  asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(barrier), "r"(bytes) : "memory");
}

// At the barrier of the cluster's work-group `rank`.
FUNCTION void arrive_at(unsigned barrier, unsigned rank) {
  if (CLUSTER == 1) {
    asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(barrier) : "memory");
  } else {
    asm volatile(
        "{\n.reg .b32 remote;\nmapa.shared::cluster.u32 remote, %0, %1;\n"
        "mbarrier.arrive.shared::cluster.b64 _, [remote];\n}" ::"r"(barrier),
        "r"(rank)
        : "memory");
  }
}

// Starts to copy a box to local memory: this work-group's, or that of all the cluster. One that `is_read_once` is
// the first to leave the cache.
FUNCTION void load_box(unsigned to, unsigned barrier, const TensorMap* map, unsigned row, unsigned column,
                       unsigned matrix, bool for_all, bool is_read_once) {
  if (is_read_once && !for_all) {
    asm volatile(
        "{ .reg .b64 policy;\ncreatepolicy.fractional.L2::evict_first.b64 policy;\n"
        "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes.L2::cache_hint"
        " [%0], [%1, {%3,%4,%5}], [%2], policy; }" ::"r"(to),
        "l"(map), "r"(barrier), "r"(row), "r"(column), "r"(matrix)
        : "memory");
  } else if (for_all) {
    asm volatile(
        "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster"
        " [%0], [%1, {%3,%4,%5}], [%2], %6;" ::"r"(to),
        "l"(map), "r"(barrier), "r"(row), "r"(column), "r"(matrix), "h"((unsigned short)((1 << CLUSTER) - 1))
        : "memory");
  } else {
    asm volatile(
        "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%3,%4,%5}], [%2];" ::
            "r"(to),
        "l"(map), "r"(barrier), "r"(row), "r"(column), "r"(matrix)
        : "memory");
  }
}

FUNCTION void store_box(const TensorMap* map, unsigned from, unsigned row, unsigned column, unsigned matrix) {
  asm volatile(
      "cp.async.bulk.tensor.3d.global.shared::cta.bulk_group [%0, {%2,%3,%4}], [%1];\ncp.async.bulk.commit_group;" ::
          "l"(map),
      "r"(from), "r"(row), "r"(column), "r"(matrix)
      : "memory");
}

#define count_as_store() asm volatile("cp.async.bulk.commit_group;" ::: "memory")
#define await_stores_read(but_latest) asm volatile("cp.async.bulk.wait_group.read %0;" ::"n"(but_latest) : "memory")
#define show_to_tma() asm volatile("fence.proxy.async.shared::cta;" ::: "memory")
#define warp_group_barrier(index) asm volatile("bar.sync %0, 128;" ::"r"(1 + (index)) : "memory")
#define give_up_registers(count) asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(count))
#define take_registers(count) asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(count))

#if defined(MAPPED_FORMAT)
FUNCTION unsigned narrow_pair(float first, float second) {
  unsigned pair;
  asm("cvt.rn." MAPPED_FORMAT "x2.f32 %0, %2, %1;" : "=r"(pair) : "f"(first), "f"(second));
  return pair;
}

// Writes four blocks of 8 x 8, turned. Each lane gives the address of one column: eight lanes for each block.
FUNCTION void write_blocks(unsigned address, const unsigned* pairs) {
  asm volatile("stmatrix.sync.aligned.m8n8.x4.trans.shared.b16 [%0], {%1,%2,%3,%4};" ::"r"(address), "r"(pairs[0]),
               "r"(pairs[1]), "r"(pairs[2]), "r"(pairs[3])
               : "memory");
}
#endif

#define open_products() asm volatile("wgmma.fence.sync.aligned;" ::: "memory")
#define close_products() asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory")
#define await_products(but_latest) asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(but_latest) : "memory")

// Keeps the compiler from moving a use of the sums' first rows across the wait for their products.
FUNCTION void pin(Scalar sums[SUMS_N][SUMS_M], int rows = SUMS_M) {
  UNROLL
  for (int j = 0; j < SUMS_N; ++j) {
    UNROLL
    for (int i = 0; i < rows; ++i) asm volatile("" : SUM(sums[j][i])::"memory");
  }
}

// An operand in swizzled lines of 128 bytes. Where lines lie across k, each 64 outer indices have 64 lines.
FUNCTION unsigned long long describe(unsigned address, bool along_k) {
  constexpr unsigned long long swizzled = 1ULL << 62;
  constexpr unsigned long long eight_lines = 1024 / 16;
  return swizzled | eight_lines << 32 | (along_k ? 1 : 8192 / 16) << 16 | (address & 0x3ffff) / 16;
}

// The host lists the operands, as their number follows the tile: SUM_OPERANDS, and the names of those that come after
// them in NEXT_0 to NEXT_5. SUM is the constraint of one. EACH_WIDTH has the widths of products, with their sums'
// names.
#define PRODUCT(columns, names, form, a, rest)                                                             \
  "{\n.reg .pred adds;\nsetp.ne.b32 adds, " NEXT_0 ", 0;\nwgmma.mma_async.sync.aligned.m64n" #columns form \
  "." INPUT_FORMAT "." INPUT_FORMAT " {" names "}, " a ", " NEXT_1 ", adds" rest ";\n}"

#if defined(TYPE_I8)
#define FORM "k32.s32"
#define MODIFIERS ""
#elif INPUT_BYTES == 1
#define FORM "k32.f32"
#define MODIFIERS ", 1, 1"
#elif INPUT_BYTES == 2
#define FORM "k16.f32"
#define MODIFIERS ", 1, 1, " NEXT_3 ", " NEXT_4
#else
#define FORM "k8.f32"
#define MODIFIERS ", 1, 1"
#endif

// Starts the product of 64 rows, 32 bytes of k and the tile's first `width` columns, which is a constant, into rows i
// and i + 1 of the sums.
FUNCTION void start_product(Scalar sums[SUMS_N][SUMS_M], int i, unsigned long long a, unsigned long long b, int adds,
                            int width = TILE_N) {
#define FROM_LOCAL(columns, names)                                \
  if (width == columns)                                           \
    asm volatile(PRODUCT(columns, names, FORM, NEXT_2, MODIFIERS) \
                 : SUM_OPERANDS(sums, i)                          \
                 : "r"(adds), "l"(b), "l"(a), "n"(1 - A_ALONG_K), "n"(1 - B_ALONG_K));
  EACH_WIDTH(FROM_LOCAL)
}

#if INPUT_BYTES == 4
FUNCTION void start_product(float sums[SUMS_N][SUMS_M], int i, const unsigned* a, unsigned long long b, int adds,
                            int width) {
#define FROM_REGISTERS(columns, names)                                                                     \
  if (width == columns)                                                                                    \
    asm volatile(PRODUCT(columns, names, FORM, "{" NEXT_2 "," NEXT_3 "," NEXT_4 "," NEXT_5 "}", MODIFIERS) \
                 : SUM_OPERANDS(sums, i)                                                                   \
                 : "r"(adds), "l"(b), "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]));
  EACH_WIDTH(FROM_REGISTERS)
}
#endif
