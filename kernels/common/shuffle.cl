// The value that one work-item of the warp holds; all name the same. Without warps it goes through `scratch`, which has
// room for one from each work-item.
#if HAS_WARPS

FUNCTION Scalar shuffle_scalar(Scalar value, int lane) {
#if SUB_GROUP > 0
  value = sub_group_broadcast(value, (unsigned)lane);
#elif defined(TYPE_F64)
  asm volatile(
      "{ .reg .b32 low, high;\n"
      "mov.b64 {low, high}, %0;\n"
      "shfl.sync.idx.b32 low, low, %1, 31, 0xffffffff;\n"
      "shfl.sync.idx.b32 high, high, %1, 31, 0xffffffff;\n"
      "mov.b64 %0, {low, high}; }"
      : "+d"(value)
      : "r"(lane));
#else
  asm volatile("shfl.sync.idx.b32 %0, %0, %1, 31, 0xffffffff;" : "+f"(value) : "r"(lane));
#endif
  return value;
}

FUNCTION Number from_lane(Number value, int lane, LOCAL Number* scratch) {
#if defined(COMPLEX)
  return pair(shuffle_scalar(value.x, lane), shuffle_scalar(value.y, lane));
#else
  return shuffle_scalar(value, lane);
#endif
}

#else

FUNCTION Number from_lane(Number value, int lane, LOCAL Number* scratch) {
  group_barrier();
  scratch[thread_index()] = value;
  group_barrier();
  return scratch[thread_index() / WARP * WARP + lane];
}

#endif
