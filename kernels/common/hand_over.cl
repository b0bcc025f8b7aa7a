// Numbers that one work-group hands to others of the same launch. Their memory starts with all bits set, which no value
// that is handed over has, so each is its own signal and nothing needs a fence. Without PTX or DEVICE_ATOMICS they go
// word by word through the atomic functions of OpenCL 1.2, which order nothing.

#define SCALAR_WORDS ((int)sizeof(Scalar) / 4)

#if defined(__CUDACC__)
#define top_word_of_double(value) ((unsigned)__double2hiint(value))
#else
#define top_word_of_double(value) as_uint2(value).y
#endif

// Only a NaN can be.
FUNCTION bool is_pending(Scalar value) {
#if defined(TYPE_F64)
  return top_word_of_double(value) == ~0U;
#else
  return bits_of(value) == ~0U;
#endif
}

#if PTX_LEVEL >= 80

#if defined(TYPE_F64)
#define SCALAR_FORMAT "f64"
#define SCALAR_REGISTER "d"
#else
#define SCALAR_FORMAT "f32"
#define SCALAR_REGISTER "f"
#endif

FUNCTION void show_scalar(GLOBAL Scalar* to, Scalar value) {
  asm volatile("st.relaxed.gpu.global." SCALAR_FORMAT " [%0], %1;" ::"l"(to), SCALAR_REGISTER(value));
}

FUNCTION Scalar shown_scalar(GLOBAL Scalar* from) {
  Scalar value;
  asm volatile("ld.relaxed.gpu.global." SCALAR_FORMAT " %0, [%1];" : "=" SCALAR_REGISTER(value) : "l"(from));
  return value;
}

#elif DEVICE_ATOMICS

#if defined(TYPE_F64)
#define BITS_NAME ulong
#else
#define BITS_NAME uint
#endif

FUNCTION void show_scalar(GLOBAL Scalar* to, Scalar value) {
  device_store(BITS_NAME, to, JOIN(as_, BITS_NAME)(value), memory_order_relaxed);
}

FUNCTION Scalar shown_scalar(GLOBAL Scalar* from) {
  const BITS_NAME bits = device_load(BITS_NAME, from, memory_order_relaxed);
  return JOIN(as_, SCALAR_NAME)(bits);
}

#else

#define POLLS_BY_WRITING 1

#if defined(__CUDACC__)
#define atomic_xchg atomicExch
#define atomic_or atomicOr
#endif

typedef union {
  Scalar value;
  unsigned words[SCALAR_WORDS];
} Words;

// Each word is its own signal, so a double whose low word has all bits set loses its last one.
FUNCTION void show_scalar(GLOBAL Scalar* to, Scalar value) {
  const Words parts = {value};
  UNROLL
  for (int i = 0; i < SCALAR_WORDS; ++i) atomic_xchg((GLOBAL unsigned*)to + i, SMALLER(parts.words[i], ~1U));
}

FUNCTION Scalar shown_scalar(GLOBAL Scalar* from) {
  Words parts;
  UNROLL
  for (int i = 0; i < SCALAR_WORDS; ++i) parts.words[i] = atomic_or((GLOBAL unsigned*)from + i, 0U);
  if (parts.words[0] == ~0U) parts.words[SCALAR_WORDS - 1] = ~0U;
  return parts.value;
}

#endif

FUNCTION void hand_over_scalar(GLOBAL Scalar* to, Scalar value) {
  show_scalar(to, is_pending(value) ? (Scalar)single_of(0x7fc00000) : value);
}

#if defined(COMPLEX)
FUNCTION void hand_over(GLOBAL Number* to, Number value) {
  hand_over_scalar((GLOBAL Scalar*)to, value.x);
  hand_over_scalar((GLOBAL Scalar*)to + 1, value.y);
}

FUNCTION bool has_arrived(Number* to, GLOBAL Number* from) {
  *to = pair(shown_scalar((GLOBAL Scalar*)from), shown_scalar((GLOBAL Scalar*)from + 1));
  return !is_pending(to->x) && !is_pending(to->y);
}
#else
#define hand_over hand_over_scalar

FUNCTION bool has_arrived(Number* to, GLOBAL Number* from) {
  *to = shown_scalar(from);
  return !is_pending(*to);
}
#endif

// Waits for `count` Numbers, a constant, that lie `step` apart. All are asked for at once.
FUNCTION void await_numbers(Number* to, GLOBAL Number* from, int count, int step) {
  for (bool has_all = false; !has_all;) {
    has_all = true;
    UNROLL
    for (int i = 0; i < count; ++i) has_all &= has_arrived(to + i, from + i * step);
  }
}

// The memory's first 16 bytes count the work-groups that have started. One that waits only for lower tickets waits for
// work-groups that are running, in whichever order the device starts them.
FUNCTION unsigned group_ticket(GLOBAL Number* memory, LOCAL unsigned* shared) {
  if (thread_index() == 0) *shared = take_ticket((GLOBAL unsigned*)memory) + 1;
  group_barrier();
  return *shared;
}

FUNCTION GLOBAL Number* after_tickets(GLOBAL Number* memory) { return memory + 16 / sizeof(Number); }
