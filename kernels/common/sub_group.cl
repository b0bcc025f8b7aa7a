// A warp is WARP neighbouring work-items that run in lockstep: 32 with PTX, or an OpenCL sub-group of SUB_GROUP. With
// neither, any 32 stand in for one, and the whole work-group has to meet wherever they do.

#if SUB_GROUP > 0
#define WARP SUB_GROUP
#if defined(cl_khr_subgroups)
#pragma OPENCL EXTENSION cl_khr_subgroups : enable
#endif
#else
#define WARP 32
#endif

#define HAS_WARPS (PTX_LEVEL >= 70 || SUB_GROUP > 0)

// AMD's compiler has only one size.
#if SUB_GROUP > 0 && !defined(__AMDGCN__)
#define WARP_KERNEL(threads) __attribute__((intel_reqd_sub_group_size(SUB_GROUP))) KERNEL(threads)
#else
#define WARP_KERNEL(threads) KERNEL(threads)
#endif
