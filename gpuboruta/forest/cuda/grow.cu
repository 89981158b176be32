// Growing a batch of trees. Large nodes of all trees are split level by level, a block each.
// Once a node has at most SMALL_ROWS rows, one warp finishes its subtree in shared memory.
//
// Nodes need no allocator. The subtree over rows [begin, end) takes child pairs from begin + 1 up,
// and a large split takes the pair at its own boundary, which no subtree uses. Pair 0 holds the root.
// Compiled after a criterion: variance.cuh or gini.cuh.
#include "node.cuh"

DEVICE void enqueue(const Job& job, const Task& task, u32 level) {
  if (task.count <= SMALL_ROWS) job.small[atomicAdd(job.counters + SMALL_COUNT, 1u)] = task;
  else job.large[(u64)(level & 1) * job.large_capacity + atomicAdd(job.counters + LARGE_COUNT + level, 1u)] = task;
}

DEVICE Task child(const Task& parent, u32 left, u32 first_child, bool right) {
  return {mix(parent.key, right ? RIGHT : LEFT), parent.tree, parent.begin + (right ? left : 0),
          right ? parent.count - left : left, first_child + right, parent.depth + 1};
}

// Grid: a block per tree. Lists its in-bag and its held-out rows, in `order`, and queues its root.
extern "C" __global__ void __launch_bounds__(1024) draw_rows(const Job job) {
  const Tree tree(job, blockIdx.x);
  const u64 key = tree.key(), bag_key = mix(key, BAG);
  u32 n_drawn = 0, n_held = 0;
  u64 held_weight = 0;
  for (u32 first = 0; first < job.n_rows; first += blockDim.x) {
    const u32 at = first + threadIdx.x;
    u32 id = 0, draws = 0;
    bool held = false;
    if (at < job.n_rows) {
      id = job.order ? job.order[at] : at;
      if (job.roles) {
        const u32 role = job.roles[(u64)tree.number * job.n_rows + id];
        draws = role == TRAIN, held = role == TEST;
      } else {
        const u32 luck = mix(bag_key, job.units[id]);
        for (u32 count = 0; count < MAX_DRAWS; count++) draws += luck >= job.thresholds[count];
        held = !draws;
      }
    }
    const Tally tally = Block::tally(draws, held);
    if (draws) tree.rows(0)[n_drawn + Tally::first(tally.before)] = {id << 3 | draws, job.y[id]};
    if (held) tree.held()[n_held + Tally::second(tally.before)] = id, held_weight += summand(job.score_weights[id]);
    n_drawn += Tally::first(tally.total), n_held += Tally::second(tally.total);
  }
  for (u32 step = 16; step; step /= 2) held_weight += __shfl_xor_sync(ALL_LANES, held_weight, step);
  if (lane() == 0 && !job.growth.by_impurity) atomicAdd(job.totals + tree.index, held_weight);
  if (threadIdx.x) return;
  job.n_held[tree.index] = n_drawn ? n_held : 0;  // a tree without rows scores nothing
  if (n_drawn) enqueue(job, {mix(key, ROOT), tree.index, 0, n_drawn, 0, 0}, 0);
}

struct LargeSpace {
  Candidate* listed;
  u32* histograms;
  DEVICE void begin(Criterion&) const {}
  DEVICE u64 best_of(const Criterion& criterion, u32 count) const {
    return criterion.best_by_histograms(listed, count, histograms);
  }
};

struct SmallSpace {
  Tile tile;
  Task waiting[8];  // the larger child waits, so few ever do
  Row rows[2][SMALL_ROWS];
  Candidate listed[64];

  DEVICE void begin(Criterion& criterion) { criterion.describe_rows(tile); }

  DEVICE u64 best_of(const Criterion& criterion, u32 count) {
    const NodeRows& node = criterion.node;
    const Growth& growth = criterion.tree.job.growth;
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

template <class Team, class Space>
DEVICE u64 best_cut(Criterion& criterion, const ColumnOrder& order, Space& space) {
  const Growth& growth = criterion.tree.job.growth;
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

template <class Team, class Space>
DEVICE Split split_or_close(const Tree& tree, const Task& task, const Row* rows, Row* out, Space& space) {
  const Growth& growth = tree.job.growth;
  const NodeRows node = summarise<Team>(tree, rows, task.count);
  Node leaf = Criterion::pure_leaf(node.lowest);
  if (node.lowest < node.highest) {
    Criterion criterion(tree, node);
    if (node.count >= growth.min_split_rows && node.weight >= growth.min_split_weight && task.depth < growth.max_depth) {
      const ColumnOrder order(task.key, growth);
      if (const u64 cut = best_cut<Team>(criterion, order, space)) {
        const u32 code = ~(u32)cut, position = order.position(tree, code >> 9);
        if (growth.by_impurity && Team::rank() == 0) {
          const u64 fall = summand(criterion.impurity_fall(__uint_as_float(cut >> 32)) * growth.impurity_scale);
          atomicAdd(tree.sums() + position, fall), atomicAdd(tree.job.totals + tree.index, fall);
        }
        return partition<Team>(tree, node, code, position, out);
      }
    }
    leaf = criterion.template mixed_leaf<Team>(task);
  }
  if (Team::rank() == 0) tree.nodes()[task.node] = leaf;
  return {0, 0};
}

// Grid: any. Blocks take the nodes of one level in turn. Shared memory: job.histogram_words words.
extern "C" __global__ void __launch_bounds__(LARGE_THREADS, LARGE_BLOCKS) split_large(const Job job) {
  extern __shared__ u32 histograms[];
  __shared__ Candidate listed[64];
  const u32 n_tasks = job.counters[LARGE_COUNT + job.level];
  if (blockIdx.x >= n_tasks) return;
  for (u32 k = threadIdx.x; k < job.histogram_words; k += blockDim.x) histograms[k] = 0;
  LargeSpace space{listed, histograms};
  for (u32 next = blockIdx.x; next < n_tasks; next = gridDim.x + take_next<Block>(job.counters + LARGE_TAKEN + job.level)) {
    const Task task = job.large[(u64)(job.level & 1) * job.large_capacity + next];
    const Tree tree(job, task.tree);
    const Split split =
        split_or_close<Block>(tree, task, tree.rows(task.depth) + task.begin, tree.rows(task.depth + 1) + task.begin, space);
    if (split.left && threadIdx.x < 2) {
      const u32 first_child = 2 * (task.begin + split.left);
      if (threadIdx.x == 0) tree.nodes()[task.node] = {split.word, first_child};
      enqueue(job, child(task, split.left, first_child, threadIdx.x), job.level + 1);
    }
  }
}

// Grid: any. Warps take subtrees in turn, depth first. Shared memory: a SmallSpace per warp.
extern "C" __global__ void __launch_bounds__(32 * SMALL_WARPS, SMALL_BLOCKS) finish_small(const Job job) {
  __shared__ SmallSpace spaces[SMALL_WARPS];
  SmallSpace& space = spaces[Block::warp()];
  // Values are read four at a time, past a node's last row.
  for (u32 k = 0; k < sizeof space.tile.values[0]; k += 4) *(u32*)(space.tile.values[lane()] + k) = 0;
  const u32 n_tasks = job.counters[SMALL_COUNT], n_warps = gridDim.x * SMALL_WARPS;
  for (u32 next = Block::warp() * gridDim.x + blockIdx.x; next < n_tasks; next = n_warps + take_next<Warp>(job.counters + SMALL_TAKEN)) {
    Task task = job.small[next];
    const Tree tree(job, task.tree);
    const u32 origin = task.begin;
    for (u32 k = lane(); k < task.count; k += 32) space.rows[task.depth & 1][k] = tree.rows(task.depth)[origin + k];
    for (u32 n_waiting = 0, first_child = 2 * origin;;) {
      __syncwarp();
      const u32 half = task.depth & 1, at = task.begin - origin;
      const Split split = split_or_close<Warp>(tree, task, space.rows[half] + at, space.rows[1 - half] + at, space);
      __syncwarp();
      if (split.left) {
        const bool right_first = 2 * split.left > task.count;
        first_child += 2;
        if (lane() == 0) {
          tree.nodes()[task.node] = {split.word, first_child};
          space.waiting[n_waiting] = child(task, split.left, first_child, !right_first);
        }
        n_waiting++, task = child(task, split.left, first_child, right_first);
      } else if (n_waiting) {
        task = space.waiting[--n_waiting];
      } else {
        break;
      }
    }
  }
}
