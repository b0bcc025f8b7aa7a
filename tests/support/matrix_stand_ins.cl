// AMD's and Intel's matrix functions, under their own names, for a CPU's compiler. It follows matrix_layouts.cl.
//
// The lanes lay their operands out in local memory, before the kernel's own pool. Where the compiler has sub-groups,
// those are the lanes, and no barrier of the stand-in can hide one that the kernel lacks.

#if defined(cl_intel_required_subgroup_size) && defined(__INTEL_LLVM_COMPILER)
#define own_lane(shape) get_sub_group_local_id()
#define own_sub_group(shape) get_sub_group_id()
#define meet_lanes() sub_group_barrier(CLK_LOCAL_MEM_FENCE)
#else
#define own_lane(shape) (thread_index() % shape.lanes)
#define own_sub_group(shape) (thread_index() / shape.lanes)
#define meet_lanes() group_barrier()
#endif

// A CPU would take minutes to compile a copy of the stand-in for each instruction of a step.
#undef UNROLL
#define UNROLL NO_UNROLL

#define LANE_NUMBERS(of_bytes) ((of_bytes) ? 64 : 32)
#define OWN_BYTES (THREADS * LANE_NUMBERS(sizeof(Element) == 1) * 8)
#undef LOCAL_POOL
#define LOCAL_POOL(name, bytes)                                                \
  __local __attribute__((aligned(128))) char before_##name[OWN_BYTES + bytes]; \
  LOCAL char* const name = before_##name + OWN_BYTES

#define _Float16 ushort
#define __bf16 ushort

enum { DOUBLES, SINGLES, HALVES, BRAIN_FLOATS, BYTES };

FUNCTION double element_of(int format, const void* operand, int e) {
  if (format == DOUBLES) return ((const double*)operand)[e];
  if (format == SINGLES) return ((const float*)operand)[e];
  if (format == BYTES) return ((const char*)operand)[e];
  ushort bits;
  for (int byte = 0; byte < 2; ++byte) ((uchar*)&bits)[byte] = ((const uchar*)operand)[2 * e + byte];
  return format == HALVES ? vload_half(0, (const half*)&bits) : as_float((unsigned)bits << 16);
}

// Where two lanes hold an element, each result is NaN unless they agree.
FUNCTION void stand_in(Shape s, int format, const void* a, const void* b, void* d, LOCAL char* pool) {
  const int lane = own_lane(s);
  LOCAL double* left = (LOCAL double*)pool - (own_sub_group(s) + 1) * s.lanes * LANE_NUMBERS(format == BYTES);
  LOCAL double* right = left + copies_in(s) * s.m * s.k;
  const int copy = copies_in(s) * lane / s.lanes;
  meet_lanes();
  NO_UNROLL
  for (int e = 0; e < a_elements(s); ++e) {
    const int2 place = place_in_a(s, lane, e);
    left[(copy * s.m + place.x) * s.k + place.y] = element_of(format, a, e);
  }
  NO_UNROLL
  for (int e = 0; e < b_elements(s); ++e) {
    const int2 place = place_in_b(s, lane, e);
    right[(copy * s.n + place.y) * s.k + place.x] = element_of(format, b, e);
  }
  meet_lanes();
  NO_UNROLL
  for (int e = 0; e < d_elements(s); ++e) {
    const int2 place = place_in_d(s, lane, e);
    double sums[2] = {0, 0};
    for (int c = 0; c < copies_in(s); ++c) {
      for (int p = 0; p < s.k; ++p)
        sums[c] += left[(c * s.m + place.x) * s.k + p] * right[(c * s.n + place.y) * s.k + p];
    }
    const double sum = sums[0] == sums[copies_in(s) - 1] ? sums[0] : NAN;
    if (format == DOUBLES) ((double*)d)[e] += sum;
    if (format == BYTES) ((int*)d)[e] += (int)sum;
    if (format != DOUBLES && format != BYTES) ((float*)d)[e] += (float)sum;
  }
}

#define CALL(family, m, n, k, lanes, format, a, b, c) \
  (stand_in(shape_of(family, m, n, k, lanes), format, &a, &b, &c, pool), c)
#define CALL_MFMA(n, k, format, a, b, c) CALL(format == DOUBLES ? MFMA_F64 : MFMA, n, n, k, 64, format, a, b, c)

#if defined(gfx90a) || defined(gfx942) || defined(gfx950)
#define __builtin_amdgcn_mfma_f64_16x16x4f64(a, b, c, x, y, z) CALL_MFMA(16, 4, DOUBLES, a, b, c)
#define __builtin_amdgcn_mfma_f32_16x16x4f32(a, b, c, x, y, z) CALL_MFMA(16, 4, SINGLES, a, b, c)
#define __builtin_amdgcn_mfma_f32_32x32x2f32(a, b, c, x, y, z) CALL_MFMA(32, 2, SINGLES, a, b, c)
#define __builtin_amdgcn_mfma_f32_16x16x16f16(a, b, c, x, y, z) CALL_MFMA(16, 16, HALVES, a, b, c)
#define __builtin_amdgcn_mfma_f32_32x32x8f16(a, b, c, x, y, z) CALL_MFMA(32, 8, HALVES, a, b, c)
#define __builtin_amdgcn_mfma_f32_16x16x16bf16_1k(a, b, c, x, y, z) CALL_MFMA(16, 16, BRAIN_FLOATS, a, b, c)
#define __builtin_amdgcn_mfma_f32_32x32x8bf16_1k(a, b, c, x, y, z) CALL_MFMA(32, 8, BRAIN_FLOATS, a, b, c)
#endif
#if defined(gfx90a)
#define __builtin_amdgcn_mfma_i32_16x16x16i8(a, b, c, x, y, z) CALL_MFMA(16, 16, BYTES, a, b, c)
#elif defined(gfx942) || defined(gfx950)
#define __builtin_amdgcn_mfma_i32_16x16x32_i8(a, b, c, x, y, z) CALL_MFMA(16, 32, BYTES, a, b, c)
#endif
// Any other modifiers give nothing.
#define CALL_SIGNED(family, is_a, a, is_b, b, c, clamps) \
  ((is_a) && (is_b) && !(clamps) ? CALL(family, 16, 16, 16, 32, BYTES, a, b, c) : c)
#if defined(gfx950)
#define __builtin_amdgcn_mfma_f32_16x16x32_f16(a, b, c, x, y, z) CALL_MFMA(16, 32, HALVES, a, b, c)
#define __builtin_amdgcn_mfma_f32_32x32x16_f16(a, b, c, x, y, z) CALL_MFMA(32, 16, HALVES, a, b, c)
#define __builtin_amdgcn_mfma_f32_16x16x32_bf16(a, b, c, x, y, z) CALL_MFMA(16, 32, BRAIN_FLOATS, a, b, c)
#define __builtin_amdgcn_mfma_f32_32x32x16_bf16(a, b, c, x, y, z) CALL_MFMA(32, 16, BRAIN_FLOATS, a, b, c)
#elif defined(gfx1100)
#define __builtin_amdgcn_wmma_i32_16x16x16_iu8_w32(x, a, y, b, c, z) CALL_SIGNED(WMMA_GFX11, x, a, y, b, c, z)
#define __builtin_amdgcn_wmma_f32_16x16x16_f16_w32(a, b, c) CALL(WMMA_GFX11, 16, 16, 16, 32, HALVES, a, b, c)
#define __builtin_amdgcn_wmma_f32_16x16x16_bf16_w32(a, b, c) CALL(WMMA_GFX11, 16, 16, 16, 32, BRAIN_FLOATS, a, b, c)
#elif defined(gfx1201)
#define __builtin_amdgcn_wmma_i32_16x16x16_iu8_w32_gfx12(x, a, y, b, c, z) \
  CALL_SIGNED(WMMA_GFX12_BYTES, x, a, y, b, c, z)
#define __builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12(a, b, c) CALL(WMMA_GFX12, 16, 16, 16, 32, HALVES, a, b, c)
#define __builtin_amdgcn_wmma_f32_16x16x16_bf16_w32_gfx12(a, b, c) \
  CALL(WMMA_GFX12, 16, 16, 16, 32, BRAIN_FLOATS, a, b, c)
#elif defined(dg2) || defined(pvc)
#if defined(dg2)
#define XMX_LANES 8
#else
#define XMX_LANES 16
#endif
#define intel_sub_group_i8_i8_matrix_mad_k32(a, b, c) CALL(XMX, 8, XMX_LANES, 32, XMX_LANES, BYTES, a, b, c)
#define intel_sub_group_f16_f16_matrix_mad_k16(a, b, c) CALL(XMX, 8, XMX_LANES, 16, XMX_LANES, HALVES, a, b, c)
#define intel_sub_group_bf16_bf16_matrix_mad_k16(a, b, c) CALL(XMX, 8, XMX_LANES, 16, XMX_LANES, BRAIN_FLOATS, a, b, c)
#endif
