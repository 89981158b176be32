// Rounds' tables: columns copied, shadows permuted. CELL is an unsigned type of the cells' size.
#include "keyed.cuh"

enum Dependence { INDEPENDENT, GROUPED, IN_TIME, PANEL };

struct Layout {
  const CELL* source;  // [columns][rows]
  CELL* out;           // [rounds][positions][rows], by the strides below, in cells
  const u32* sources;  // [rounds][positions]: twice the column, plus one for a shadow
  const u32* numbers;  // [rounds][positions], their positions in the whole table, or null if `out` is whole
  const u64* keys;     // [rounds]
  const u32 *units, *members, *starts, *places;
  u64 round_stride, position_stride, row_stride;
  u32 n_rows, width, dependence, n_groups, gap;
};

// A walk along n places that turns at each end. Shifted so, a series keeps its drift and has no jump.
DEVICE u32 there_and_back(u32 steps, u32 n) {
  const u32 along = steps % (2 * n);
  return min(along, 2 * n - 1 - along);
}

DEVICE u32 shadow_row(const Layout& layout, u64 key, u32 row) {
  const u32 n = layout.n_rows;
  if (layout.dependence == INDEPENDENT) return permuted(key, row, n);
  if (layout.dependence == IN_TIME) return there_and_back(row + layout.gap + below(key, 2 * (n - layout.gap) + 1), n);
  // Each group takes another's rows: shifted in time, or else shuffled and spread evenly over its own.
  const u32 *starts = layout.starts, own = layout.units[row], other = permuted(key, own, layout.n_groups);
  const u32 size = starts[own + 1] - starts[own], other_size = starts[other + 1] - starts[other];
  const u64 group_key = mix(key, own);
  const u32 place = layout.places[row], shift = below(group_key >> 32, 2 * other_size);
  const u32 taken = layout.dependence == PANEL ? there_and_back(place + shift, other_size)
                                               : ((u64)permuted(group_key, place, size) * other_size + shift / 2) / size;
  return layout.members[starts[other] + taken];
}

// Grid: any x, a y per round. A thread per cell, in the order of the output. No shared memory.
extern "C" __global__ void fill_tables(const Layout layout) {
  const u32 round = blockIdx.y;
  const u64 n_cells = (u64)layout.width * layout.n_rows, key = mix(layout.keys[round], SHADOWS);
  const bool by_row = layout.position_stride < layout.row_stride;
  const u32 inner = by_row ? layout.width : layout.n_rows;
  for (u64 cell = (u64)blockIdx.x * blockDim.x + threadIdx.x; cell < n_cells; cell += (u64)gridDim.x * blockDim.x) {
    const u32 slow = cell / inner, fast = cell - (u64)slow * inner;
    const u32 position = by_row ? fast : slow, row = by_row ? slow : fast;
    const u64 listed = (u64)round * layout.width + position;
    const u32 source = layout.sources[listed], number = layout.numbers ? layout.numbers[listed] : position;
    const u32 from = source & 1 ? shadow_row(layout, mix(key, number), row) : row;
    layout.out[round * layout.round_stride + position * layout.position_stride + row * layout.row_stride] =
        layout.source[(u64)(source >> 1) * layout.n_rows + from];
  }
}
