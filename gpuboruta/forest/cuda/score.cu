// A tree's loss on the rows it has not seen, and its rise when a column is scrambled.
// Compiled after a criterion: variance.cuh or gini.cuh.
#include "records.cuh"
#include "team.cuh"

constexpr u32 LISTED_DETOURS = 32;  // per row; any more are followed on the spot
constexpr u32 NO_COLUMN = ~0u;

// A held-out row, and the row whose values stand in for a scrambled column's.
struct Walker {
  const Tree& tree;
  const Node* nodes;
  const u32 own, donor;

  DEVICE u32 side(Node node, u32 row) const { return node.goes_right(tree.cell(tree.column(node.position()), row)); }
  DEVICE Node step(Node node, u32 scrambled) const {
    return nodes[node.next + side(node, node.position() == scrambled ? donor : own)];
  }
  DEVICE Node leaf_from(Node node, u32 scrambled) const {
    while (!node.is_leaf()) node = step(node, scrambled);
    return node;
  }
  DEVICE float loss(Node leaf) const { return Criterion::leaf_loss(tree, leaf, tree.batch.y[own]); }
  DEVICE void add_rise(u32 position, float rise) const {
    if (rise != 0) atomicAdd(tree.sums() + position, summand(rise * tree.batch.score_weights[own]));
  }

  DEVICE bool parts_first_at(Node target) const {
    Node node = nodes[0];
    while (node.position() != target.position() || side(node, own) == side(node, donor)) node = step(node, NO_COLUMN);
    return node.next == target.next;
  }

  // Walks the row once. A column's donor value matters only from where it first parts from that path.
  DEVICE void add_rises() const {
    u32 positions[LISTED_DETOURS], starts[LISTED_DETOURS], count = 0;
    u64 maybe_listed = 0;
    Node node = nodes[0];
    while (!node.is_leaf()) {
      const u32 position = node.position(), own_side = side(node, own);
      if (own_side != side(node, donor)) {
        bool is_new = true;
        if (maybe_listed >> (position & 63) & 1)
          for (u32 k = 0; k < count && is_new; k++) is_new = positions[k] != position;
        maybe_listed |= 1ull << (position & 63);
        if (is_new && count < LISTED_DETOURS) positions[count] = position, starts[count++] = node.next + 1 - own_side;
        else if (is_new && parts_first_at(node))
          add_rise(position, loss(leaf_from(node, position)) - loss(leaf_from(node, NO_COLUMN)));
      }
      node = nodes[node.next + own_side];
    }
    const float plain = loss(node);
    // One flat loop, so that lanes on different detours still step together.
    for (u32 scrambled = NO_COLUMN; count || !node.is_leaf();) {
      if (node.is_leaf()) count--, scrambled = positions[count], node = nodes[starts[count]];
      else node = step(node, scrambled);
      if (node.is_leaf()) add_rise(scrambled, loss(node) - plain);
    }
  }
};

// Grid: a whole number of blocks per tree. A thread per held-out row. No shared memory.
// Donors are one permutation of the out-of-bag rows, which serves every column.
extern "C" __global__ void __launch_bounds__(SCORE_THREADS, 2) score_trees(const Batch batch) {
  const u32 blocks_per_tree = gridDim.x / batch.n_trees;
  const Tree tree(batch, blockIdx.x / blocks_per_tree);
  const u32 n_held = batch.n_held[tree.index], *held = tree.held();
  const u64 key = mix(tree.key(), DONORS);
  u64 loss = 0;
  for (u32 k = blockIdx.x % blocks_per_tree * blockDim.x + threadIdx.x; k < n_held; k += blocks_per_tree * blockDim.x) {
    const Walker walker{tree, tree.nodes(), held[k], batch.roles ? 0 : held[permuted(key, k, n_held)]};
    if (batch.roles)
      loss += summand(walker.loss(walker.leaf_from(walker.nodes[0], NO_COLUMN)) * batch.score_weights[walker.own]);
    else
      walker.add_rises();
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
