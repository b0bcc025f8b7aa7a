// What work-items of one launch tell each other. OpenCL 1.2 promises nothing between work-groups, so without PTX or
// DEVICE_ATOMICS these serve only a CPU, whose atomic operations order all memory.

#if PTX_LEVEL >= 80

// Whoever sees `count` also sees what the work-group wrote before its latest barrier.
FUNCTION void publish(GLOBAL unsigned* counter, unsigned count) {
  asm volatile("st.release.gpu.global.u32 [%0], %1;" ::"l"(counter), "r"(count) : "memory");
}

FUNCTION unsigned published(GLOBAL unsigned* counter) {
  unsigned count;
  asm volatile("ld.acquire.gpu.global.u32 %0, [%1];" : "=r"(count) : "l"(counter) : "memory");
  return count;
}

#elif DEVICE_ATOMICS

FUNCTION void publish(GLOBAL unsigned* counter, unsigned count) {
  device_store(uint, counter, count, memory_order_release);
}

FUNCTION unsigned published(GLOBAL unsigned* counter) { return device_load(uint, counter, memory_order_acquire); }

#else

FUNCTION void publish(GLOBAL unsigned* counter, unsigned count) { raise_to(counter, count); }
FUNCTION unsigned published(GLOBAL unsigned* counter) { return raise_to(counter, 0); }

#endif
