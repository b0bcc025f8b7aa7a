// Orders the accesses of 32 neighbouring work-items to both local and global memory. Without PTX, the whole work-group
// has to meet here.
FUNCTION void warp_barrier() {
#if PTX_LEVEL >= 70
  asm volatile("bar.warp.sync 0xffffffff;" ::: "memory");
#else
  full_barrier();
#endif
}
