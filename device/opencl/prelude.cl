// The words that portable kernels are written in, for OpenCL C 1.2. Work-groups and grids have one dimension.

#pragma OPENCL FP_CONTRACT ON
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

#define KERNEL(threads) __kernel __attribute__((reqd_work_group_size(threads, 1, 1))) void
// For CPUs: one work-item with vectors of its own. The hint keeps Intel's compiler from vectorising across work-items,
// which would take most of the build's time.
#define SERIAL_KERNEL __kernel __attribute__((reqd_work_group_size(1, 1, 1), vec_type_hint(float4))) void
#define FUNCTION static inline __attribute__((always_inline))
#define GLOBAL __global
#define LOCAL __local
#define LOCAL_ARRAY __local __attribute__((aligned(16)))
#define LOCAL_POOL(name, bytes) __local __attribute__((aligned(128))) char name[bytes]
#define NO_UNROLL _Pragma("unroll 1")
#define asm __asm__

typedef long Size;

#define thread_index() ((unsigned)get_local_id(0))
#define group_index() ((Size)get_group_id(0))
#define group_barrier() barrier(CLK_LOCAL_MEM_FENCE)
#define full_barrier() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#define take_ticket(counter) atomic_inc(counter)
#define raise_to(counter, value) atomic_max(counter, value)
#define bits_of(single) as_uint(single)
#define single_of(bits) as_float(bits)
#define local_address(pointer) ((unsigned)(size_t)(pointer))
#define await_earlier_work()
#define let_later_work_start()

// SKIP_THE_REST leaves an unrolled loop on a condition that holds for all later rounds too. `settle` has a value
// computed by this point. AMD's compiler needs all three to keep arrays in registers: it spends a plain `unroll` before
// inlining makes the bounds constant, leaves a loop with two exits rolled, and puts arithmetic off behind many loads.
#ifdef __AMDGCN__
#define UNROLL _Pragma("clang loop unroll(full)")
#define SKIP_THE_REST continue
#define settle(value) asm volatile("" : "+v"(value))
#else
#define UNROLL _Pragma("unroll")
#define SKIP_THE_REST break
#define settle(value)
#endif

// For CPUs. OpenCL's own prefetch does nothing under PoCL; in Intel's runtime it is a call into a library, around which
// all vector registers are spilled.
#if defined(__INTEL_LLVM_COMPILER) || (defined(__clang__) && (defined(__x86_64__) || defined(__aarch64__)))
#define prefetch_line(address) __builtin_prefetch((const void*)(size_t)(address))
#else
#define prefetch_line(address) prefetch(address, 1)
#endif
