// A tree's loss on the rows it has not seen, and its rise when a column is scrambled.
// Compiled after a criterion: variance.cuh or gini.cuh.
#include "records.cuh"
#include "team.cuh"

constexpr u32 LISTED_DETOURS = 32;  // per row; any more are followed on the spot
constexpr u32 NO_COLUMN = ~0u;

// A column, and the donor's value that stands in for the row's own.
struct Scrambled {
  u32 word;
  DEVICE u32 position() const { return word >> 8; }
  DEVICE u32 value() const { return word & 255; }
};

// A held-out row and its donor. cpu/score.py has a worked example.
struct Walker {
  const Tree& tree;
  const u32 own, donor, y;
  const float weight;
  u32* const staged;  // the block's rows, word by word, so that each thread's is in a bank of its own

  // A row's walks read its few sectors a hundred times, and the cache cannot hold those of all threads.
  DEVICE void stage() const {
    const FourWords* row = (const FourWords*)(tree.table + own * tree.batch.row_stride);
    for (u32 k = 0; k < tree.batch.staged_words; k += 4) {
      const FourWords four = row[k / 4];
#pragma unroll
      for (u32 j = 0; j < 4; j++) staged[(k + j) * blockDim.x + threadIdx.x] = four.word[j];
    }
  }
  DEVICE u32 value(u32 position, u32 row, u32 thread) const {
    if (tree.batch.staged_words) return ((const u8*)(staged + position / 4 * blockDim.x + thread))[position % 4];
    return tree.cell(tree.column(position), row);
  }
  DEVICE u32 own_value(u32 position) const { return value(position, own, threadIdx.x); }
  DEVICE u32 donor_value(u32 position) const { return value(position, donor, threadIdx.x ^ 1); }

  DEVICE Node step(Node node, Scrambled scrambled) const {
    const u32 value = node.position() == scrambled.position() ? scrambled.value() : own_value(node.position());
    return tree.nodes()[node.next + node.goes_right(value)];
  }
  DEVICE Node leaf_from(Node node, Scrambled scrambled) const {
    while (!node.is_leaf()) node = step(node, scrambled);
    return node;
  }
  DEVICE float loss(Node leaf) const { return Criterion::leaf_loss(tree, leaf, y); }
  DEVICE void add_rise(Scrambled scrambled, float rise) const {
    if (rise != 0) atomicAdd(tree.sums() + scrambled.position(), summand(rise * weight));
  }

  DEVICE bool parts_first_at(Node target, Scrambled scrambled) const {
    Node node = tree.nodes()[0];
    const u32 value = own_value(target.position());
    while (node.position() != target.position() || node.goes_right(value) == node.goes_right(scrambled.value()))
      node = step(node, {NO_COLUMN});
    return node.next == target.next;
  }

  // Walks the row once. A column's donor value matters only from where it first parts from that path.
  DEVICE void add_rises() const {
    Scrambled listed[LISTED_DETOURS];
    u32 starts[LISTED_DETOURS], count = 0;
    u64 maybe_listed = 0;
    Node node = tree.nodes()[0];
    while (!node.is_leaf()) {
      const u32 position = node.position(), own_side = node.goes_right(own_value(position));
      const Scrambled scrambled{position << 8 | donor_value(position)};
      if (own_side != node.goes_right(scrambled.value())) {
        bool is_new = true;
        if (maybe_listed >> (position & 63) & 1)
          for (u32 k = 0; k < count && is_new; k++) is_new = listed[k].word != scrambled.word;
        maybe_listed |= 1ull << (position & 63);
        if (is_new && count < LISTED_DETOURS) listed[count] = scrambled, starts[count++] = node.next + 1 - own_side;
        else if (is_new && parts_first_at(node, scrambled))
          add_rise(scrambled, loss(leaf_from(node, scrambled)) - loss(leaf_from(node, {NO_COLUMN})));
      }
      node = tree.nodes()[node.next + own_side];
    }
    const float plain = loss(node);
    // One flat loop, so that lanes on different detours still step together.
    for (Scrambled scrambled{NO_COLUMN}; count || !node.is_leaf();) {
      if (node.is_leaf()) count--, scrambled = listed[count], node = tree.nodes()[starts[count]];
      else node = step(node, scrambled);
      if (node.is_leaf()) add_rise(scrambled, loss(node) - plain);
    }
  }
};

// Grid: a whole number of blocks per tree. A thread per held-out row. Shared memory: batch.staged_words words each.
// Donors are one permutation of the out-of-bag rows, which serves every column. With bands, the rows are
// paired at random, and neighbouring threads are each other's donors. Only then can rows be staged.
extern "C" __global__ void __launch_bounds__(SCORE_THREADS, 2) score_trees(const Batch batch) {
  extern __shared__ u32 staged[];
  const u32 blocks_per_tree = gridDim.x / batch.n_trees;
  const Tree tree(batch, blockIdx.x / blocks_per_tree);
  const u32 n_held = batch.n_held[tree.index], *held = tree.held();
  const u64 key = mix(tree.key(), DONORS);
  u64 loss = 0;
  for (u32 first = blockIdx.x % blocks_per_tree * blockDim.x; first < n_held; first += blocks_per_tree * blockDim.x) {
    const u32 k = min(first + threadIdx.x, n_held - 1);  // spare threads repeat the last row, which may have no partner
    const u32 drawn = batch.roles ? 0 : held[permuted(key, k, n_held)];
    const bool paired = batch.growth.n_bands > 1;
    const u32 own = paired ? drawn : held[k], donor = paired ? __shfl_xor_sync(ALL_LANES, drawn, 1) : drawn;
    const Walker walker{tree, own, donor, batch.y[own], batch.score_weights[own], staged};
    walker.stage();
    __syncwarp();
    if (first + threadIdx.x < n_held) {
      if (batch.roles) loss += summand(walker.loss(walker.leaf_from(tree.nodes()[0], {NO_COLUMN})) * walker.weight);
      else walker.add_rises();
    }
    __syncwarp();
  }
  if (loss) atomicAdd(tree.sums(), loss);
}

// Grid: any. A thread per tree and column adds its share, and that share's square in limbs, to its forest's.
extern "C" __global__ void add_moments(const Batch batch) {
  const u64 width = batch.growth.width;
  for (u64 at = (u64)blockIdx.x * blockDim.x + threadIdx.x; at < batch.n_trees * width; at += (u64)gridDim.x * blockDim.x) {
    if (!batch.sums[at]) continue;
    const Tree tree(batch, at / width);
    const i64 share = summand((double)(i64)batch.sums[at] / (double)batch.totals[tree.index] * (double)(1ull << SHARE_BITS));
    const u64 size = share < 0 ? -share : share, high = size >> LIMB_BITS, low = size & ((1u << LIMB_BITS) - 1);
    u64* moments = batch.moments + 4 * width * tree.forest + at % width;
    atomicAdd(moments, (u64)share), atomicAdd(moments + width, high * high);
    atomicAdd(moments + 2 * width, high * low), atomicAdd(moments + 3 * width, low * low);
  }
}
