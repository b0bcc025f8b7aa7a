// The words that portable kernels are written in, for CUDA. Blocks and grids have one dimension.

// Registers are capped by asking for as many resident blocks as the cap allows, within what any device can hold.
#if REGISTER_LIMIT > 0
#define RESIDENT_WITHIN(wanted, threads) \
  ((wanted) > 16 ? 16 : (wanted) * (threads) > 1024 ? 1024 / (threads) : (wanted))
#define KERNEL(threads) KERNEL_OF_RESIDENT(threads, RESIDENT_WITHIN(65536 / REGISTER_LIMIT / (threads), threads))
#else
#define KERNEL(threads) extern "C" __global__ void __launch_bounds__(threads)
#endif
#define KERNEL_OF_RESIDENT(threads, blocks) extern "C" __global__ void __launch_bounds__(threads, blocks)

#define FUNCTION static __device__ __forceinline__
#define GLOBAL
#define LOCAL
#define LOCAL_ARRAY __shared__ __align__(16)
#define LOCAL_POOL(name, bytes) extern __shared__ __align__(1024) char name[]
#define UNROLL _Pragma("unroll")
#define SKIP_THE_REST break
#define settle(value)
#define NO_UNROLL _Pragma("unroll 1")
#define restrict __restrict__

typedef long long Size;

#define thread_index() threadIdx.x
#define group_index() ((Size)blockIdx.x)
#define group_barrier() __syncthreads()
#define full_barrier() __syncthreads()
#define take_ticket(counter) atomicAdd(counter, 1U)
#define raise_to(counter, value) atomicMax(counter, value)
#define bits_of(single) __float_as_uint(single)
#define single_of(bits) __uint_as_float(bits)
#define local_address(pointer) ((unsigned)__cvta_generic_to_shared(pointer))

#if __CUDA_ARCH__ >= 900
#define await_earlier_work() asm volatile("griddepcontrol.wait;" ::: "memory")
#define let_later_work_start() asm volatile("griddepcontrol.launch_dependents;")
#else
#define await_earlier_work()
#define let_later_work_start()
#endif
