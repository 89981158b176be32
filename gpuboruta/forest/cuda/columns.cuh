// Which columns a node tries.
#pragma once
#include "records.cuh"
#include "team.cuh"

// A band, as bands.py describes, and within it an affine map modulo a prime: any two columns meet equally often,
// and any thread can find any draw.
struct ColumnOrder {
  u32 slope, offset, turn, first, size;

  DEVICE ColumnOrder(u64 key, const Growth& growth) {
    const u64 bits = mix(key, COLUMNS);
    slope = 1 + below(bits, growth.prime - 1);
    offset = below(bits >> 32, growth.prime);
    turn = below(mix(key, TURN), growth.n_columns), first = 0, size = growth.n_columns;
    if (growth.n_bands == 1) return;  // spares small tables the divisions
    const u32 band = turn % growth.n_bands;
    turn /= growth.n_bands, first = band * growth.band_width, size = (size - 1 - band) / growth.n_bands + 1;
  }

  DEVICE u32 position(const Tree& tree, u32 draw) const {
    const Growth& growth = tree.batch.growth;
    if (growth.prime == 0) return tree.source(draw);
    do draw = ((u64)slope * draw + offset) % growth.prime;
    while (draw >= size);
    return first + min(draw + turn, draw + turn - size);
  }
};

struct alignas(8) Candidate {
  u32 code, position;  // code = draw << 9 | turn << 8
  DEVICE u32 value(const Tree& tree, const u8* column, Row row) const {
    return (tree.cell(column, row.id()) + (code >> 8 & 1)) & 255;
  }
};

// One warp lists up to 32 draws. A column with missing values is two candidates, one for each side
// that those can take. Returns how many there are.
DEVICE u32 list_candidates(const Tree& tree, const ColumnOrder& order, u32 first, u32 n_draws, Candidate* listed) {
  const Batch& batch = tree.batch;
  const u32 draw = first + lane(), position = lane() < n_draws ? order.position(tree, draw) : 0;
  if (lane() < n_draws) listed[lane()] = {draw << 9, position};
  if (!batch.growth.any_missing) return n_draws;
  const bool twice = lane() < n_draws && batch.has_missing[batch.growth.prime ? tree.source(position) : position];
  const u32 seconds = __ballot_sync(ALL_LANES, twice);
  if (twice) listed[n_draws + lanes_before(seconds)] = {draw << 9 | 256, position};
  return n_draws + __popc(seconds);
}
