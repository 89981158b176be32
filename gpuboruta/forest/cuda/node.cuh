// What both criteria know about a node, and the two ways to look at its rows.
#pragma once
#include "columns.cuh"

struct NodeRows {
  const Row* rows;
  u32 count, weight, lowest, highest;  // of y

  DEVICE bool allows(u32 left_rows, const Growth& growth) const {
    return left_rows >= growth.min_leaf_rows && count - left_rows >= growth.min_leaf_rows;
  }
};

template <class Team>
DEVICE NodeRows summarise(const Tree& tree, const Row* rows, u32 count) {
  u32 weight = 0, lowest = ~0u, highest = 0;
  for (u32 k = Team::rank(); k < count; k += Team::size()) {
    const Row row = rows[k];
    weight += tree.weight(row), lowest = min(lowest, row.y), highest = max(highest, row.y);
  }
  return {rows, count, sum_of<Team>(weight), min_of<Team>(lowest), max_of<Team>(highest)};
}

// Large nodes: histograms. A lane scans eight neighbouring bins, stored so that lanes use different banks.
constexpr u32 PLANE = 257;  // words; odd, so that equal bins of different candidates do too
DEVICE u32 slot_of(u32 bin) { return (bin & 7) * 32 + (bin >> 3); }

// Replaces own[j] by the sum of all bins up to the lane's j-th, zeroes the plane, and returns its total.
DEVICE u32 take_running_sums(u32* plane, u32 (&own)[8]) {
  u32 sum = 0;
#pragma unroll
  for (u32 j = 0; j < 8; j++) own[j] = sum += plane[j * 32 + lane()], plane[j * 32 + lane()] = 0;
  const u32 before = sum_before(sum);
#pragma unroll
  for (u32 j = 0; j < 8; j++) own[j] += before;
  return __shfl_sync(ALL_LANES, own[7], 31);
}

// From a plane of row counts: a bit for each of the lane's eight cuts that leaves enough rows on both sides.
DEVICE u32 take_allowed_cuts(u32* plane, const NodeRows& node, const Growth& growth) {
  u32 left_rows[8], allowed = 0;
  take_running_sums(plane, left_rows);
#pragma unroll
  for (u32 j = 0; j < 8; j++) allowed |= (u32)node.allows(left_rows[j], growth) << j;
  return allowed;
}

// The size of the fewest groups of at most `most` that hold `count`, as even as can be.
DEVICE u32 even_share(u32 count, u32 most) {
  const u32 n_groups = (count + most - 1) / most;
  return (count + n_groups - 1) / n_groups;
}

// A thread's part in reading several candidates' cells: one candidate, and every step-th row.
// Candidates vary fastest: their cells are neighbours in a table by rows.
struct Filler {
  const u32 n_candidates, step, first_row, own;
  const Candidate candidate;

  DEVICE Filler(const Candidate* listed, u32 n)
      : n_candidates(n),
        step(Block::size() / n),
        first_row(Block::rank() / n),
        own(Block::rank() % n),
        candidate(listed[own]) {}

  // Calls add(index, row, value, weight).
  template <class Add>
  DEVICE void visit(const Tree& tree, const Row* all_rows, u32 count, Add add) const {
    if (first_row >= step) return;  // left over when the block was shared out
    const u8* column = tree.column(candidate.position);
    for (u32 k = first_row; k < count; k += 4 * step) {
      Row rows[4];  // all loads before any atomic, so that they overlap
      u32 values[4], weights[4];
#pragma unroll
      for (u32 j = 0; j < 4; j++) rows[j] = all_rows[min(k + j * step, count - 1)];
#pragma unroll
      for (u32 j = 0; j < 4; j++) values[j] = candidate.value(tree, column, rows[j]), weights[j] = tree.weight(rows[j]);
#pragma unroll
      for (u32 j = 0; j < 4; j++)
        if (k + j * step < count) add(k + j * step, rows[j], values[j], weights[j]);
    }
  }
};

// Small nodes: a tile of values in shared memory, and every row's value tried as the cut.
struct alignas(16) Tile {
  u32 firsts[SMALL_ROWS], seconds[SMALL_ROWS];  // per row, what the criterion adds up; zero past the last
  u8 values[32][SMALL_ROWS + 4];                // an odd number of words, against bank conflicts
};

// A lane per (row, candidate). Here too, candidates vary fastest.
struct Pairs {
  const u32 n_candidates, total, reciprocal;
  DEVICE Pairs(u32 n_rows, u32 n) : n_candidates(n), total(n_rows * n), reciprocal((1u << 19) / n + 1) {}
  DEVICE u32 row(u32 pair) const { return pair * reciprocal >> 19; }
  DEVICE u32 candidate(u32 pair) const { return pair - row(pair) * n_candidates; }
};

DEVICE void fill_tile(const Tree& tree, const NodeRows& node, const Candidate* listed, const Pairs& pairs, Tile& tile) {
  for (u32 first = lane(); first < pairs.total; first += 4 * 32) {
    u32 values[4];  // all loads before any store, so that they overlap
#pragma unroll
    for (u32 j = 0; j < 4; j++) {
      const u32 pair = min(first + 32 * j, pairs.total - 1);
      const Candidate candidate = listed[pairs.candidate(pair)];
      values[j] = candidate.value(tree, tree.column(candidate.position), node.rows[pairs.row(pair)]);
    }
#pragma unroll
    for (u32 j = 0; j < 4; j++) {
      const u32 pair = first + 32 * j;
      if (pair < pairs.total) tile.values[pairs.candidate(pair)][pairs.row(pair)] = values[j];
    }
  }
}

DEVICE u32 rows_up_to(const u8* values, u32 count, u32 cut) {
  u32 left = 0;
  for (u32 k = 0; k < count; k++) left += values[k] <= cut;
  return left;
}
