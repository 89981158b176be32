// What the tree kernels are given, and how rows, nodes and cuts are packed.
#pragma once
#include "keyed.cuh"
#include "sources.cuh"

constexpr u32 LEAF = 1u << 31;
constexpr u32 MAX_DRAWS = 7;
enum Role { UNUSED, TRAIN, TEST };

struct alignas(16) FourWords { u32 word[4]; };

struct alignas(8) Row {
  u32 tag, y;  // tag = id << 3 | times drawn
  DEVICE u32 id() const { return tag >> 3; }
};

// A leaf has LEAF set in `split`, and its prediction in `next`. A split's children are next and next + 1.
struct alignas(8) Node {
  u32 split, next;  // split = position << 9 | turn << 8 | threshold
  DEVICE bool is_leaf() const { return split & LEAF; }
  DEVICE u32 position() const { return split >> 9; }
  // A turn of one wraps the missing bin, 255, round to the left.
  DEVICE u32 goes_right(u32 value) const { return ((value + (split >> 8 & 1)) & 255) > (split & 255); }
};

struct Share { u32 label; float share, absent_loss; };  // one class of a mixed leaf

// A node that waits to be split. Its rows are in half `depth & 1` of its tree's row space.
struct alignas(16) OpenNode { u64 key; u32 tree, begin, count, node, depth, padding; };  // named, so that it is written

// The larger cut wins: ties go to the earlier draw, never to a column's position. 0 is no cut.
// code = draw << 9 | turn << 8 | bin
DEVICE u64 make_cut(float gain, u32 code) { return (u64)__float_as_uint(gain) << 32 | ~code; }
DEVICE u64 larger(u64 a, u64 b) { return a > b ? a : b; }

// The only way from a float to an integer: signed, as in the twin, then wrapped for atomicAdd. Even a loss can
// round to just below zero, and a GPU's cast of that to u64 gives 0. Scales keep every value within 2^62.
template <class Float> DEVICE u64 summand(Float value) { return (i64)value; }

struct Growth {
  u32 width, n_columns, n_bands, band_width;
  u32 prime, draws, most_draws, max_depth, min_leaf_rows, min_split_rows, min_split_weight;
  u32 n_classes, votes, by_impurity, any_missing;
  double loss_scale, impurity_scale;
};

// A batch of trees. A forest is a Boruta round, or a subset whose trees are the folds.
struct Batch {
  Growth growth;
  const u8* tables;
  u64 forest_stride, column_stride, row_stride;
  const u8* const* columns;  // [forests][width], in place of `tables` where IN_PLACE is set
  const u32* sources;  // [forests][width]
  const u64* keys;     // [forests]
  const u8* has_missing;
  const u8* roles;  // [folds][rows], or null for a bootstrap
  const u32 *y, *weights, *units, *order, *thresholds;  // weights and order may be null
  const float* score_weights;
  u32 n_rows, n_trees, trees_per_forest, first_tree, first_in_batch;

  // Workspace, per tree. `capacity` bounds a tree's in-bag rows, and `held_capacity` its others.
  u32 capacity, held_capacity;
  Row* rows;      // [trees][2][capacity]
  Node* nodes;    // [trees][2 * capacity]
  Share* shares;  // [trees][capacity]
  u32 *held, *n_held;
  u64 *sums, *totals;  // [trees][width] and [trees]: a column's result is its sum over the total

  // Queues: large nodes level by level in two alternating halves, and small ones that a warp finishes.
  OpenNode *large, *small;
  u32* counters;  // see Counter
  u32 large_capacity, level, histogram_words, staged_words;
  u64* moments;  // [forests][4][width]
};

enum Counter { SMALL_COUNT, SMALL_TAKEN, LARGE_COUNT, LARGE_TAKEN = LARGE_COUNT + LEVELS + 1 };

// One tree's view of a batch.
struct Tree {
  const Batch& batch;
  const u32 index, forest, number;  // in the batch; its forest; within that
  const u8* const table;

  DEVICE Tree(const Batch& batch, u32 index)
      : batch(batch),
        index(index),
        forest((batch.first_in_batch + index) / batch.trees_per_forest),
        number(batch.first_in_batch + index - forest * batch.trees_per_forest + batch.first_tree),
        table(batch.tables + forest * batch.forest_stride) {}

  DEVICE u64 key() const { return mix(batch.keys[forest], number); }
  DEVICE u32 source(u32 slot) const { return batch.sources[(u64)forest * batch.growth.width + slot] >> FLAG_BITS; }
  DEVICE const u8* column(u32 position) const {
    return IN_PLACE ? batch.columns[(u64)forest * batch.growth.width + position] : table + position * batch.column_stride;
  }
  DEVICE u32 cell(const u8* column, u32 id) const { return __ldg(column + (u64)id * (u32)batch.row_stride); }
  DEVICE u32 weight(Row row) const { return (row.tag & 7) * (batch.weights ? batch.weights[row.id()] : 1); }
  DEVICE Row* rows(u32 depth) const { return batch.rows + (2ull * index + (depth & 1)) * batch.capacity; }
  DEVICE Node* nodes() const { return batch.nodes + 2ull * index * batch.capacity; }
  DEVICE Share* shares() const { return batch.shares + (u64)index * batch.capacity; }
  DEVICE u32* held() const { return batch.held + (u64)index * batch.held_capacity; }
  DEVICE u64* sums() const { return batch.sums + (u64)index * batch.growth.width; }
};
