// Copies from global to local memory that bypass the registers, on sm_80 and later; and what stands in for them.
#if PTX_LEVEL >= 80

// Starts to copy 4, 8 or 16 bytes, a constant. All after the first `inside` become zeros, and are not read.
FUNCTION void start_copy(unsigned to, const GLOBAL void* from, int bytes, int inside) {
  if (bytes == 16) {
    asm volatile("cp.async.cg.shared.global.L2::128B [%0], [%1], 16, %2;" ::"r"(to), "l"(from), "r"(inside) : "memory");
  } else if (bytes == 8) {
    asm volatile("cp.async.ca.shared.global.L2::128B [%0], [%1], 8, %2;" ::"r"(to), "l"(from), "r"(inside) : "memory");
  } else {
    asm volatile("cp.async.ca.shared.global.L2::128B [%0], [%1], 4, %2;" ::"r"(to), "l"(from), "r"(inside) : "memory");
  }
}

// The copies that a work-item has started since it last closed some form one batch.
#define close_copies() asm volatile("cp.async.commit_group;" ::: "memory")
#define await_copies(but_latest) asm volatile("cp.async.wait_group %0;" ::"n"(but_latest) : "memory")

FUNCTION void start_elements(LOCAL Element* to, const GLOBAL Element* from, int count, int inside) {
  start_copy(local_address(to), from, count * sizeof(Element), inside * sizeof(Element));
}

#else

#define close_copies()
#define await_copies(but_latest)

FUNCTION void start_elements(LOCAL Element* to, const GLOBAL Element* from, int count, int inside) {
  for (int e = 0; e < count; ++e) to[e] = e < inside ? from[e] : number(0);
}

#endif
