// How the GEMMs for GPUs find their work: items that are each one tile of one matrix, over one slice of k.

// What launch_on passes. With several slices, `scratch` takes their sums, unless a cluster adds them up; in split
// arithmetic it holds the lines, and for a variable batch the schedule.
#define GRID_PARAMETERS                                                                                        \
  Size first_group, Size m, Size n, Size k, Size batch, Size slice_depth, Size slices, Size band, Value alpha, \
      MATRIX(a), MATRIX(b), Value beta, MATRIX_C(c), GLOBAL Number *scratch, int is_clustered EPILOGUE_PARAMETERS

#ifdef NARROW_INDEX
typedef unsigned Index;
#else
typedef Size Index;
#endif

typedef struct {
  Index matrix;
  Index slice;
  Index row;
  Index column;
  Index first_k;
  Index depth;
  bool needed;  // False outside the triangle.
  // Its first rows and columns that its neighbours write.
  int shared_rows;
  int shared_columns;
} Tile;

FUNCTION Index count_items(Index m, Index n, Index batch, Index slices, int height, int width) {
  return CEIL_DIV(m, height) * CEIL_DIV(n, width) * batch * slices;
}

// Tiles are taken in bands of `band` tile rows, so that those that run together share their operands in the cache.
FUNCTION Tile tile_at(Index item, Index m, Index n, Index k, Index slice_depth, Index slices, Index band, int height,
                      int width) {
  const Index tiles_m = CEIL_DIV(m, height);
  const Index tiles_n = CEIL_DIV(n, width);
  Tile tile = {item, 0, 0, 0, 0, k, true, 0, 0};
  if (tiles_m * tiles_n > 1) {  // Divisions would take longer than a small matrix's product.
    tile.matrix = item / (tiles_m * tiles_n);
    const Index place = item - tile.matrix * tiles_m * tiles_n;
    const Index band_start = place / (band * tiles_n) * band;
    const Index band_height = SMALLER(band, tiles_m - band_start);
    const Index in_band = place - band_start * tiles_n;
    tile.row = (band_start + in_band % band_height) * height;
    tile.column = in_band / band_height * width;
    tile.needed = touches(UPLO, tile.row, tile.row + height - 1, tile.column, tile.column + width - 1);
  }
  if (slices > 1) {
    tile.slice = tile.matrix % slices;
    tile.matrix /= slices;
    tile.first_k = tile.slice * slice_depth;
    tile.depth = SMALLER(slice_depth, k - tile.first_k);
  }
  return tile;
}

// These are for a kernel that has GRID_PARAMETERS.
#if defined(VARIABLE)
// A launch has room for the most items that there may be. TILE_AT also makes m and n the ends of the tile's matrix.
#define COUNT_ITEMS(height, width) scheduled_items(SCHEDULE_IN(scratch), batch)
#define TILE_AT(item, height, width) scheduled_tile(item, SCHEDULE_IN(scratch), (int)batch, band, height, width, &m, &n)
// PoCL miscompiles a kernel that returns before a barrier. There, a work-group without an item takes one step of the
// first tile, and leaves before it would write.
#if defined(POCL_DEVICE_ADDRESS_BITS)
#define LEAVES_EARLY 0
#else
#define LEAVES_EARLY 1
#endif
#define LEAVE_IF_IDLE(item) \
  if (LEAVES_EARLY && (item) >= scheduled_items(SCHEDULE_IN(scratch), batch)) return
#define LEAVE_IF_STILL_IDLE(tile) \
  if (!LEAVES_EARLY && !(tile).needed) return

FUNCTION Index scheduled_items(const GLOBAL Product* schedule, Size batch) {
  await_earlier_work();
  return (Index)schedule[batch].first_item;
}

FUNCTION Tile scheduled_tile(Index item, const GLOBAL Product* schedule, int batch, Index band, int height, int width,
                             Size* m, Size* n) {
  const Tile idle = {0, 0, 0, 0, 0, 1, false, 0, 0};
  if (!LEAVES_EARLY && item >= (Index)schedule[batch].first_item) return idle;
  const int matrix = matrix_of_item(schedule, batch, item);
  const Product own = schedule[matrix];
  Tile tile = tile_at(item - (Index)own.first_item, own.m - own.row, own.n - own.column, own.k - own.first_k, 0, 1,
                      band, height, width);
  tile.matrix = matrix;
  tile.row += own.row;
  tile.column += own.column;
  tile.first_k = own.first_k;
  *m = own.m;
  *n = own.n;
  return tile;
}
#else
#define COUNT_ITEMS(height, width) count_items(m, n, batch, slices, height, width)
// The work-groups of a cluster are neighbours, and take the two slices of one tile.
#define TILE_AT(item, height, width) \
  tile_of_cluster(item, m, n, k, slice_depth, slices, SUMS_IN_CLUSTER&& is_clustered, band, height, width)
#define LEAVE_IF_IDLE(item)
#define LEAVE_IF_STILL_IDLE(tile)
#endif

FUNCTION Tile tile_of_cluster(Index item, Index m, Index n, Index k, Index slice_depth, Index slices, bool in_cluster,
                              Index band, int height, int width) {
  const Index place = in_cluster ? item / 2 : item;
  Tile tile = tile_at(place, m, n, k, slice_depth, in_cluster ? 1 : slices, band, height, width);
  if (in_cluster) {
    tile.slice = item % 2;
    tile.first_k = tile.slice * slice_depth;
    tile.depth = SMALLER(slice_depth, k - tile.first_k);
  }
  return tile;
}

// Kernels treat A and B alike, as an outer index (A's row, B's column) against k.
FUNCTION Size offset_of(int along_k, Size ld, Size outer, Size p) { return along_k ? outer * ld + p : outer + p * ld; }

#if defined(COMPLEX)
#define from_a(value) conjugate_if(CONJUGATES_A, value)
#define from_b(value) conjugate_if(CONJUGATES_B, value)
#else
#define from_a AS_IT_IS
#define from_b AS_IT_IS
#endif
