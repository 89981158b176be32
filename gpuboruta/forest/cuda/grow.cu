// Growing a batch of trees. Large nodes of all trees are split level by level, a block each.
// Once a node has at most SMALL_ROWS rows, one warp finishes its subtree in shared memory.
//
// Nodes need no allocator. The subtree over rows [begin, end) takes child pairs from begin + 1 up,
// and a large split takes the pair at its own boundary, which no subtree uses. Pair 0 holds the root.
// Compiled after a criterion: variance.cuh or gini.cuh.
#include "node.cuh"

DEVICE void enqueue(const Batch& batch, const OpenNode& open, u32 level) {
  if (open.count <= SMALL_ROWS) batch.small[atomicAdd(batch.counters + SMALL_COUNT, 1u)] = open;
  else batch.large[(u64)(level & 1) * batch.large_capacity + atomicAdd(batch.counters + LARGE_COUNT + level, 1u)] = open;
}

DEVICE OpenNode child(const OpenNode& parent, u32 left, u32 first_child, bool right) {
  return {mix(parent.key, right ? RIGHT : LEFT), parent.tree, parent.begin + (right ? left : 0),
          right ? parent.count - left : left, first_child + right, parent.depth + 1};
}

// Grid: a block per tree. Lists its in-bag and its held-out rows, in `order`, and queues its root.
extern "C" __global__ void __launch_bounds__(1024) draw_rows(const Batch batch) {
  const Tree tree(batch, blockIdx.x);
  const u64 key = tree.key(), bag_key = mix(key, BAG);
  u32 n_drawn = 0, n_held = 0;
  u64 held_weight = 0;
  for (u32 first = 0; first < batch.n_rows; first += blockDim.x) {
    const u32 at = first + threadIdx.x;
    u32 id = 0, draws = 0;
    bool held = false;
    if (at < batch.n_rows) {
      id = batch.order ? batch.order[at] : at;
      if (batch.roles) {
        const u32 role = batch.roles[(u64)tree.number * batch.n_rows + id];
        draws = role == TRAIN, held = role == TEST;
      } else {
        const u32 luck = mix(bag_key, batch.units[id]);
        for (u32 count = 0; count < MAX_DRAWS; count++) draws += luck >= batch.thresholds[count];
        held = !draws;
      }
    }
    const Tally tally = Block::tally(draws, held);
    if (draws) tree.rows(0)[n_drawn + Tally::first(tally.before)] = {id << 3 | draws, batch.y[id]};
    if (held) tree.held()[n_held + Tally::second(tally.before)] = id, held_weight += summand(batch.score_weights[id]);
    n_drawn += Tally::first(tally.total), n_held += Tally::second(tally.total);
  }
  for (u32 step = 16; step; step /= 2) held_weight += __shfl_xor_sync(ALL_LANES, held_weight, step);
  if (lane() == 0 && !batch.growth.by_impurity) atomicAdd(batch.totals + tree.index, held_weight);
  if (threadIdx.x) return;
  batch.n_held[tree.index] = n_drawn ? n_held : 0;  // a tree without rows scores nothing
  if (n_drawn) enqueue(batch, {mix(key, ROOT), tree.index, 0, n_drawn, 0, 0}, 0);
}

struct LargeWorkspace {
  Candidate* listed;
  u32* histograms;
  DEVICE void begin(Criterion&) const {}
  DEVICE u64 best_of(const Criterion& criterion, u32 count) const {
    return criterion.best_by_histograms(listed, count, histograms);
  }
};

struct SmallWorkspace {
  Tile tile;
  OpenNode waiting[8];  // the larger child waits, so few ever do
  Row rows[2][SMALL_ROWS];
  Candidate listed[64];

  DEVICE void begin(Criterion& criterion) { criterion.describe_rows(tile); }

  DEVICE u64 best_of(const Criterion& criterion, u32 count) {
    const NodeRows& node = criterion.node;
    const Growth& growth = criterion.tree.batch.growth;
    Contest contest = criterion.contest();
    for (u32 first = 0; first < count; first += 32) {
      const Pairs pairs(node.count, min(32u, count - first));
      fill_tile(criterion.tree, node, listed + first, pairs, tile);
      __syncwarp();
      for (u32 first_pair = 0; first_pair < pairs.total; first_pair += 32) {
        const u32 pair = min(first_pair + lane(), pairs.total - 1);  // spare lanes repeat the last, so none drops out
        const u8* values = tile.values[pairs.candidate(pair)];
        const u32 bin = values[pairs.row(pair)];
        const bool allowed = growth.min_leaf_rows == 1 || node.allows(rows_up_to(values, node.count, bin), growth);
        criterion.try_cut(contest, tile, values, bin, listed[first + pairs.candidate(pair)].code, allowed);
      }
      __syncwarp();
    }
    return contest.winner();
  }
};

template <class Team, class Workspace>
DEVICE u64 best_cut(Criterion& criterion, const ColumnOrder& order, Workspace& space) {
  const Growth& growth = criterion.tree.batch.growth;
  space.begin(criterion);
  u64 best = 0;
  for (u32 draw = 0; !best && draw < growth.most_draws;) {
    for (const u32 limit = min(draw + growth.draws, growth.most_draws); draw < limit; draw = min(draw + 32, limit)) {
      const u32 n_draws = min(32u, limit - draw);
      u32 count = Team::warp() ? 0 : list_candidates(criterion.tree, order, draw, n_draws, space.listed);
      count = growth.any_missing ? max_of<Team>(count) : n_draws;
      Team::sync();
      best = larger(best, space.best_of(criterion, count));
    }
    best = largest_of<Team>(best);
  }
  return best;
}

struct Split { u32 word, left; };  // left = 0: the node became a leaf

// Left rows fill `out` from the front and right ones from the back, so classes stay grouped.
template <class Team>
DEVICE Split partition(const Tree& tree, const NodeRows& node, u32 code, u32 position, Row* out) {
  const Candidate winner{code, position};
  const u8* column = tree.column(position);
  const u32 bin = code & 255;
  u32 left = 0, right = 0, lowest_right = 255;
  for (u32 first = 0; first < node.count; first += Team::size()) {
    const bool live = first + Team::rank() < node.count;
    const Row row = node.rows[min(first + Team::rank(), node.count - 1)];
    const u32 value = winner.value(tree, column, row);
    const Tally tally = Team::tally(live && value <= bin, live && value > bin);
    if (value > bin) lowest_right = min(lowest_right, value);
    if (live) out[value <= bin ? left + Tally::first(tally.before) : node.count - 1 - right - Tally::second(tally.before)] = row;
    left += Tally::first(tally.total), right += Tally::second(tally.total);
  }
  lowest_right = min_of<Team>(lowest_right);
  const bool parts_missing_only = lowest_right == 255 && !(code & 256);
  return {position << 9 | (code & 256) | (parts_missing_only ? 254 : (bin + lowest_right) / 2), left};
}

template <class Team, class Workspace>
DEVICE Split split_or_close(const Tree& tree, const OpenNode& open, const Row* rows, Row* out, Workspace& space) {
  const Growth& growth = tree.batch.growth;
  const NodeRows node = summarise<Team>(tree, rows, open.count);
  Node leaf = Criterion::pure_leaf(node.lowest);
  if (node.lowest < node.highest) {
    Criterion criterion(tree, node);
    if (node.count >= growth.min_split_rows && node.weight >= growth.min_split_weight && open.depth < growth.max_depth) {
      const ColumnOrder order(open.key, growth);
      if (const u64 cut = best_cut<Team>(criterion, order, space)) {
        const u32 code = ~(u32)cut, position = order.position(tree, code >> 9);
        if (growth.by_impurity && Team::rank() == 0) {
          const u64 fall = summand(criterion.impurity_fall(__uint_as_float(cut >> 32)) * growth.impurity_scale);
          atomicAdd(tree.sums() + position, fall), atomicAdd(tree.batch.totals + tree.index, fall);
        }
        return partition<Team>(tree, node, code, position, out);
      }
    }
    leaf = criterion.template mixed_leaf<Team>(open);
  }
  if (Team::rank() == 0) tree.nodes()[open.node] = leaf;
  return {0, 0};
}

// Grid: any. Blocks take the nodes of one level in turn. Shared memory: batch.histogram_words words.
extern "C" __global__ void __launch_bounds__(LARGE_THREADS, LARGE_BLOCKS) split_large(const Batch batch) {
  extern __shared__ u32 histograms[];
  __shared__ Candidate listed[64];
  const u32 n_open = batch.counters[LARGE_COUNT + batch.level];
  if (blockIdx.x >= n_open) return;
  for (u32 k = threadIdx.x; k < batch.histogram_words; k += blockDim.x) histograms[k] = 0;
  LargeWorkspace space{listed, histograms};
  for (u32 next = blockIdx.x; next < n_open; next = gridDim.x + take_next<Block>(batch.counters + LARGE_TAKEN + batch.level)) {
    const OpenNode& open = batch.large[(u64)(batch.level & 1) * batch.large_capacity + next];
    const Tree tree(batch, open.tree);
    const Split split =
        split_or_close<Block>(tree, open, tree.rows(open.depth) + open.begin, tree.rows(open.depth + 1) + open.begin, space);
    if (split.left && threadIdx.x < 2) {
      const u32 first_child = 2 * (open.begin + split.left);
      if (threadIdx.x == 0) tree.nodes()[open.node] = {split.word, first_child};
      enqueue(batch, child(open, split.left, first_child, threadIdx.x), batch.level + 1);
    }
  }
}

// Grid: any. Warps take subtrees in turn, depth first. Shared memory: a SmallWorkspace per warp.
extern "C" __global__ void __launch_bounds__(32 * SMALL_WARPS, SMALL_BLOCKS) finish_small(const Batch batch) {
  __shared__ SmallWorkspace spaces[SMALL_WARPS];
  SmallWorkspace& space = spaces[Block::warp()];
  // Values are read four at a time, past a node's last row.
  for (u32 k = 0; k < sizeof space.tile.values[0]; k += 4) *(u32*)(space.tile.values[lane()] + k) = 0;
  const u32 n_open = batch.counters[SMALL_COUNT], n_warps = gridDim.x * SMALL_WARPS;
  for (u32 next = Block::warp() * gridDim.x + blockIdx.x; next < n_open; next = n_warps + take_next<Warp>(batch.counters + SMALL_TAKEN)) {
    OpenNode open = batch.small[next];
    const Tree tree(batch, open.tree);
    const u32 origin = open.begin;
    for (u32 k = lane(); k < open.count; k += 32) space.rows[open.depth & 1][k] = tree.rows(open.depth)[origin + k];
    for (u32 n_waiting = 0, first_child = 2 * origin;;) {
      __syncwarp();
      const u32 half = open.depth & 1, at = open.begin - origin;
      const Split split = split_or_close<Warp>(tree, open, space.rows[half] + at, space.rows[1 - half] + at, space);
      __syncwarp();
      if (split.left) {
        const bool right_first = 2 * split.left > open.count;
        first_child += 2;
        if (lane() == 0) {
          tree.nodes()[open.node] = {split.word, first_child};
          space.waiting[n_waiting] = child(open, split.left, first_child, !right_first);
        }
        n_waiting++, open = child(open, split.left, first_child, right_first);
      } else if (n_waiting) {
        open = space.waiting[--n_waiting];
      } else {
        break;
      }
    }
  }
}
