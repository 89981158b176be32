// Three classes or more: the cut that most lowers Gini impurity.
//
// A node's rows are grouped by class, rising or falling, so classes are taken one after another and
// no memory grows with their number.
#pragma once
#include "node.cuh"

struct Criterion {
  const Tree& tree;
  const NodeRows node;

  DEVICE Criterion(const Tree& tree, const NodeRows& node) : tree(tree), node(node) {}

  // Sums over the classes so far, for one cut.
  struct Sides {
    u32 left_weight = 0;
    u64 left_squares = 0, right_squares = 0;
    DEVICE void add_class(u32 left, u32 total) {
      left_weight += left, left_squares += (u64)left * left, right_squares += (u64)(total - left) * (total - left);
    }
  };

  DEVICE u64 cut(const Sides& sides, u64 squares, u32 code) const {
    if (sides.left_weight == 0 || sides.left_weight == node.weight) return 0;
    const double left = sides.left_weight, right = node.weight - sides.left_weight;
    const double purity = ((double)sides.left_squares * right + (double)sides.right_squares * left) / (left * right);
    const double gain = purity - (double)squares / (double)node.weight;
    return make_cut(gain > 0 ? (float)gain : 0.0f, code);
  }

  DEVICE double impurity_fall(float gain) const { return gain; }

  // One warp visits the rows of the class that starts at `at`, and returns where the next one does.
  template <class Visit>
  DEVICE u32 visit_class(u32 at, Visit visit) const {
    const u32 label = node.rows[at].y;
    for (u32 found = 32; found == 32; at += found) {
      const Row row = node.rows[min(at + lane(), node.count - 1)];
      const bool belongs = at + lane() < node.count && row.y == label;
      if (belongs) visit(row);
      found = __popc(__ballot_sync(ALL_LANES, belongs));
    }
    return at;
  }

  static DEVICE Node pure_leaf(u32 y) { return {LEAF, y}; }

  // Its commonest class, or a list of shares. Right in the team's first warp only.
  template <class Team>
  DEVICE Node mixed_leaf(const Task& task) const {
    if (Team::warp()) return {};
    Share* shares = tree.shares() + task.begin;
    u32 count = 0, winner = 0;
    u64 squares = 0, most = 0;
    for (u32 at = 0; at < node.count; count++) {
      const u32 label = node.rows[at].y;
      u32 own = 0;
      at = visit_class(at, [&](Row row) { own += tree.weight(row); });
      const u64 total = sum_of<Warp>(own), standing = total << 32 | (u32)mix(task.key, label);
      if (standing > most) winner = label, most = standing;
      if (lane() == count % 32) shares[count] = {label, (float)total / (float)node.weight, 0};
      squares += total * total;
    }
    for (u32 k = lane(); k < count; k += 32)
      shares[k].absent_loss = 1.0 + (double)squares / ((double)node.weight * (double)node.weight);
    return tree.job.growth.votes ? Node{LEAF, winner} : Node{LEAF | count, task.begin};
  }

  static DEVICE float leaf_loss(const Tree& tree, Node leaf, u32 y) {
    const u32 count = leaf.split & ~LEAF;
    if (count == 0) return (y != leaf.next) * (2 - tree.job.growth.votes);
    const Share* shares = tree.shares() + leaf.next;
    const bool rising = shares[0].label < shares[count - 1].label;
    u32 low = 0;
    for (u32 high = count - 1; low < high;) {
      const u32 middle = (low + high) / 2, label = shares[middle].label;
      if (label != y && (label < y) == rising) low = middle + 1;
      else high = middle;
    }
    return shares[0].absent_loss - 2.0f * (shares[low].label == y ? shares[low].share : 0.0f);
  }

  // One warp: tile.firsts takes weights, and tile.seconds whether a row is its class's last.
  DEVICE void describe_rows(Tile& tile) const {
    for (u32 k = lane(); k < node.count; k += 32) {
      tile.firsts[k] = tree.weight(node.rows[k]);
      tile.seconds[k] = k + 1 == node.count || node.rows[k + 1].y != node.rows[k].y;
    }
  }

  DEVICE u64 cut_at(const Tile& tile, const u8* values, u32 bin, u32 code) const {
    Sides sides;
    u64 squares = 0;
    for (u32 k = 0, left = 0, total = 0; k < node.count; k++) {
      total += tile.firsts[k], left += values[k] <= bin ? tile.firsts[k] : 0;
      if (tile.seconds[k]) sides.add_class(left, total), squares += (u64)total * total, left = total = 0;
    }
    return cut(sides, squares, code | bin);
  }

  // A warp per candidate, with one histogram plane each.
  DEVICE u64 best_by_histograms(const Candidate* listed, u32 count, u32* histograms) const {
    u32* plane = histograms + Block::warp() * PLANE;
    u64 best = 0;
    for (u32 c = Block::warp(); c < count; c += Block::size() / 32) {
      const Candidate candidate = listed[c];
      const u8* column = tree.column(candidate.position);
      u32 allowed = 255, running[8];
      if (tree.job.growth.min_leaf_rows > 1) {
        for (u32 k = lane(); k < node.count; k += 32)
          atomicAdd(plane + slot_of(candidate.value(tree, column, node.rows[k])), 1u);
        __syncwarp();
        take_running_sums(plane, running);
        __syncwarp();
#pragma unroll
        for (u32 j = 0; j < 8; j++) allowed ^= (u32)!node.allows(running[j], tree.job.growth) << j;
      }
      Sides sides[8];
      u64 squares = 0;
      for (u32 at = 0; at < node.count;) {
        at = visit_class(at, [&](Row row) { atomicAdd(plane + slot_of(candidate.value(tree, column, row)), tree.weight(row)); });
        __syncwarp();
        const u32 total = take_running_sums(plane, running);
        __syncwarp();
        squares += (u64)total * total;
#pragma unroll
        for (u32 j = 0; j < 8; j++) sides[j].add_class(running[j], total);
      }
#pragma unroll
      for (u32 j = 0; j < 8; j++)
        if (allowed >> j & 1) best = larger(best, cut(sides[j], squares, candidate.code | (lane() * 8 + j)));
    }
    Block::sync();
    return best;
  }
};
