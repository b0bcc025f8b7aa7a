// Loads and stores of `uint` or `ulong` in global memory, which are atomic across the device.
#if DEVICE_ATOMICS

#if defined(TYPE_F64)
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
#endif

#define ATOMIC_AT(type, pointer) ((volatile GLOBAL JOIN(atomic_, type)*)(pointer))

// Clang's own forms need no library, whose names for them change from release to release.
#if defined(__AMDGCN__)
#define LOAD_FUNCTION __opencl_atomic_load
#define STORE_FUNCTION __opencl_atomic_store
#else
#define LOAD_FUNCTION atomic_load_explicit
#define STORE_FUNCTION atomic_store_explicit
#endif

#define device_load(type, from, order) LOAD_FUNCTION(ATOMIC_AT(type, from), order, memory_scope_device)
#define device_store(type, to, value, order) STORE_FUNCTION(ATOMIC_AT(type, to), value, order, memory_scope_device)

#endif
