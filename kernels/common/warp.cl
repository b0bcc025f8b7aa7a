// Orders the accesses of a warp to both local and global memory.
FUNCTION void warp_barrier() {
#if PTX_LEVEL >= 70
  asm volatile("bar.warp.sync 0xffffffff;" ::: "memory");
#elif SUB_GROUP > 0
  sub_group_barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
#else
  full_barrier();
#endif
}
