// How the cooperative GEMM moves one operand from global to local memory, as words.
//
// A staged step is made of lines. A line has `pack` neighbours along k for each outer index (row of A, column of B) in
// turn, which is what a lane reads at once. An outer index past the matrix is clamped: its sums are never stored.

#define THREADS (SUB_GROUP * SUB_GROUPS_M * SUB_GROUPS_N)
#define ELEMENT_BYTES ((int)sizeof(Element))
#define UNIT_ELEMENTS (16 / ELEMENT_BYTES)

// A work-item moves blocks of `lines` by `width` neighbours in global memory, and turns them in its registers. Every
// field is a constant of the program.
typedef struct {
  int tile;
  int along_k;  // Whether those neighbours follow k.
  int width;
  int lines;
  int access;  // Elements in one read of global memory.
  int pack;
} Side;

#define FETCHES(tile, width, lines) CEIL_DIV((tile)*TILE_K / ((width) * (lines)), THREADS)
#define HELD_WORDS(tile, width, lines) (FETCHES(tile, width, lines) * WORDS_OF((width) * (lines)))
#define STAGED_PITCH_OF(tile, pack) ((tile) * (pack)*ELEMENT_BYTES + 16 * LOCAL_PAD)

// In bytes. The swizzle sends units of 16 bytes that are written together to different banks.
FUNCTION unsigned staged_at(Side side, unsigned outer, unsigned p) {
  const unsigned line = p / side.pack;
  unsigned byte = (outer * side.pack + p % side.pack) * ELEMENT_BYTES;
  if (LOCAL_SWIZZLE && side.tile * side.pack * ELEMENT_BYTES % 128 == 0)
    byte ^= (line ^ (side.along_k ? 0 : byte / 128)) % 8 * 16;
  return line * STAGED_PITCH_OF(side.tile, side.pack) + byte;
}

FUNCTION void read_unit(unsigned* words, const LOCAL char* from) {
  const uint4 unit = *(const LOCAL uint4*)from;
  words[0] = unit.x, words[1] = unit.y, words[2] = unit.z, words[3] = unit.w;
}

// The element `index` of `to` becomes the element `from_index` of `from`. Those of a word must come in order.
FUNCTION void move_element(unsigned* to, int index, const unsigned* from, int from_index) {
#if defined(TYPE_I8)
  const unsigned bits = from[from_index / 4] >> from_index % 4 * 8 & 0xff;
  to[index / 4] = index % 4 == 0 ? bits : to[index / 4] | bits << index % 4 * 8;
#elif NARROW_ELEMENTS
  const unsigned bits = from_index % 2 == 0 ? from[from_index / 2] & 0xffff : from[from_index / 2] >> 16;
  to[index / 2] = index % 2 == 0 ? bits : to[index / 2] | bits << 16;
#else
  UNROLL
  for (int w = 0; w < WORDS_OF(1); ++w) to[WORDS_OF(index) + w] = from[WORDS_OF(from_index) + w];
#endif
}

FUNCTION void read_words(unsigned* words, const GLOBAL Element* from, int bytes) {
  if (bytes == 16) {
    const uint4 all = *(const GLOBAL uint4*)from;
    words[0] = all.x, words[1] = all.y, words[2] = all.z, words[3] = all.w;
  } else if (bytes == 8) {
    const uint2 both = *(const GLOBAL uint2*)from;
    words[0] = both.x, words[1] = both.y;
#if defined(TYPE_I8)
  } else if (bytes == 1) {
    words[0] = *from;
#endif
  } else {
    words[0] = bytes == 4 ? *(const GLOBAL unsigned*)from : *(const GLOBAL ushort*)from;
  }
}

FUNCTION void write_words(LOCAL char* to, const unsigned* words, int bytes) {
  if (bytes == 16) *(LOCAL uint4*)to = (uint4)(words[0], words[1], words[2], words[3]);
  if (bytes == 8) *(LOCAL uint2*)to = (uint2)(words[0], words[1]);
  if (bytes == 4) *(LOCAL unsigned*)to = words[0];
  if (bytes == 2) *(LOCAL ushort*)to = (ushort)words[0];
#if defined(TYPE_I8)
  if (bytes == 1) *(LOCAL uchar*)to = (uchar)words[0];
#endif
}

// Where a work-item's f-th block starts. A work-item that has none left repeats another's, and does not stage it.
typedef struct {
  unsigned outer;
  unsigned p;
  bool exists;
} Slot;

FUNCTION Slot slot_of(Side side, int f) {
  const unsigned count = side.tile * TILE_K / (side.width * side.lines);
  const unsigned per_line = (side.along_k ? TILE_K : side.tile) / side.width;
  const unsigned index = thread_index() % THREADS + f * THREADS;
  const unsigned within = index % per_line * side.width;
  const unsigned line = ((f + 1) * THREADS <= count ? index : index % count) / per_line * side.lines;
  const Slot slot = {side.along_k ? line : within, side.along_k ? within : line, count % THREADS == 0 || index < count};
  return slot;
}

// An operand as one work-group sees it: from its tile's first element, with `extent` outer indices of the tile inside
// the matrix.
typedef struct {
  const GLOBAL Element* origin;
  Size ld;
  unsigned extent;
} Operand;

// Fetches the step at `first`. Unless it `is_whole`, a constant, zeros stand for all after its first `depth`.
FUNCTION void fetch(Side side, unsigned* held, Operand x, Size first, bool is_whole, unsigned depth) {
  const GLOBAL Element* origin = x.origin + offset_of(side.along_k, x.ld, 0, first);
  const int size = side.width * side.lines;
  const int access = is_whole || !side.along_k ? side.access : 1;
  const unsigned last = side.along_k ? x.extent - 1 : (x.extent - 1) / side.width * side.width;
  UNROLL
  for (int e = 0; e < FETCHES(side.tile, side.width, side.lines) * size; e += access) {
    const Slot slot = slot_of(side, e / size);
    const int line = e % size / side.width;
    const int within = e % side.width;
    const unsigned outer = SMALLER(slot.outer + (side.along_k ? line : 0), last);
    const unsigned p = slot.p + (side.along_k ? within : line);
    unsigned words[4] = {0};
    if (is_whole || p < depth) {
      const Size further = side.along_k ? within : within + line * x.ld;
      read_words(words, origin + further + offset_of(side.along_k, x.ld, outer, slot.p), access * ELEMENT_BYTES);
    }
    UNROLL
    for (int i = 0; i < access; ++i) move_element(held, e + i, words, i);
  }
}

FUNCTION void stage(Side side, LOCAL char* staged, const unsigned* held) {
  const int size = side.width * side.lines;
  const int outers = side.along_k ? side.lines : side.width;
  const int together = SMALLER(size / outers, side.pack);  // Along k.
  const int run = SMALLER(together == side.pack ? outers * together : together, UNIT_ELEMENTS);
  UNROLL
  for (int e = 0; e < FETCHES(side.tile, side.width, side.lines) * size; e += run) {
    const int deeper = e % size / (outers * together) * together;
    unsigned words[4];
    UNROLL
    for (int i = 0; i < run; ++i) {
      const int outer = (e + i) / together % outers;
      const int p = deeper + (e + i) % together;
      move_element(words, i, held, e / size * size + (side.along_k ? outer * side.width + p : p * side.width + outer));
    }
    const Slot slot = slot_of(side, e / size);
    if (slot.exists)
      write_words(staged + staged_at(side, slot.outer + e / together % outers, slot.p + deeper), words,
                  run * ELEMENT_BYTES);
  }
}
