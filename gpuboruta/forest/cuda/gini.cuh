// Three classes or more: the cut that most lowers Gini impurity.
//
// A node's rows are grouped by class, rising or falling, so classes are taken one after another and
// no memory grows with their number.
#pragma once
#include "gini_contest.cuh"
#include "node.cuh"

// Some of a large node's rows, in shared memory.
struct Stretch {
  static constexpr u32 ROWS = 256;
  u32 labels[ROWS], weights[ROWS];
  u8 values[LARGE_THREADS / 32][ROWS + 4];  // an odd number of words, against bank conflicts
};

struct Criterion {
  const Tree& tree;
  const NodeRows node;

  DEVICE Criterion(const Tree& tree, const NodeRows& node) : tree(tree), node(node) {}

  DEVICE Contest contest() const { return Contest(node.weight); }

  DEVICE double impurity_fall(float gain) const { return gain; }

  // Where the class that starts at `begin` ends. A warp probes 32 rows at a time, in ever longer strides
  // until it passes the end, then in ever shorter ones.
  DEVICE u32 class_end(u32 begin) const {
    const u32 label = node.rows[begin].y;
    u32 last = begin;
    for (u32 stride = 1; stride;) {
      const u32 probe = last + (lane() + 1) * stride;
      const u32 found = __popc(__ballot_sync(ALL_LANES, probe < node.count && node.rows[probe].y == label));
      last += found * stride, stride = found == 32 ? stride * 32 : stride / 32;
    }
    return last + 1;
  }

  static DEVICE Node pure_leaf(u32 y) { return {LEAF, y}; }

  // Its commonest class, or a list of shares. Right in the team's first warp only.
  template <class Team>
  DEVICE Node mixed_leaf(const OpenNode& open) const {
    if (Team::warp()) return {};
    Share* shares = tree.shares() + open.begin;
    u32 count = 0, winner = 0;
    u64 squares = 0, most = 0;
    for (u32 begin = 0, end; begin < node.count; begin = end, count++) {
      const u32 label = node.rows[begin].y;
      u32 own = 0;
      end = class_end(begin);
      for (u32 k = begin + lane(); k < end; k += 32) own += tree.weight(node.rows[k]);
      const u64 total = sum_of<Warp>(own), standing = total << 32 | (u32)mix(open.key, label);
      if (standing > most) winner = label, most = standing;
      if (lane() == count % 32) shares[count] = {label, (float)total / (float)node.weight, 0};
      squares += total * total;
    }
    for (u32 k = lane(); k < count; k += 32)
      shares[k].absent_loss = 1.0 + (double)squares / ((double)node.weight * (double)node.weight);
    return tree.batch.growth.votes ? Node{LEAF, winner} : Node{LEAF | count, open.begin};
  }

  static DEVICE float leaf_loss(const Tree& tree, Node leaf, u32 y) {
    const u32 count = leaf.split & ~LEAF;
    if (count == 0) return (y != leaf.next) * (2 - tree.batch.growth.votes);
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

  // One warp, a cut to a lane.
  DEVICE void try_cut(Contest& contest, const Tile& tile, const u8* values, u32 bin, u32 code, bool allowed) const {
    Sides sides;
    u64 squares = 0;
    for (u32 k = 0, left = 0, total = 0; k < node.count; k++) {
      total += tile.firsts[k], left += values[k] <= bin ? tile.firsts[k] : 0;
      if (tile.seconds[k]) sides.add_class(left, total), squares += (u64)total * total, left = total = 0;
    }
    const float estimate = allowed ? contest.estimate(sides) : 0;
    contest.raise_bar(estimate, squares);
    contest.enter(sides, estimate, code | bin);
  }

  // Up to a candidate per warp at once. The whole block fetches a stretch of rows. Each warp then fills its
  // candidate's histogram, and adds that to the sums in its registers wherever a class ends. So however many
  // classes there are, none costs a barrier of the block or a wait for global memory.
  DEVICE u64 best_by_histograms(const Candidate* listed, u32 count, u32* histograms) const {
    __shared__ Stretch stretches[1];
    Stretch& stretch = stretches[0];
    const bool counts_rows = tree.batch.growth.min_leaf_rows > 1;
    u32* const plane = histograms + Block::warp() * (1 + counts_rows) * PLANE;
    Contest cuts = contest();
    const u32 group = even_share(count, Block::size() / 32);
    for (u32 first = 0; first < count; first += group) {
      const u32 n_candidates = min(group, count - first);
      const bool scans = Block::warp() < n_candidates;
      const u32 code = scans ? listed[first + Block::warp()].code : 0;
      u32 label = node.rows[0].y, running[8];
      Sides sides[8];
      u64 squares = 0;
      const auto close_class = [&] {
        __syncwarp();
        const u32 total = take_running_sums(plane, running);
        __syncwarp();
        squares += (u64)total * total;
#pragma unroll
        for (u32 j = 0; j < 8; j++) sides[j].add_class(running[j], total);
      };
      for (u32 begin = 0; begin < node.count; begin += Stretch::ROWS) {
        const u32 size = min(node.count - begin, +Stretch::ROWS);
        const Filler filler(listed + first, n_candidates);
        filler.visit(tree, node.rows + begin, size, [&](u32 k, Row row, u32 value, u32 weight) {
          stretch.values[filler.own][k] = value;
          if (filler.own == 0) stretch.labels[k] = row.y, stretch.weights[k] = weight;
        });
        Block::sync();
        for (u32 done = 0; scans && done < size;) {
          const u32 k = done + lane();
          const bool in_class = k < size && stretch.labels[k] == label;
          if (in_class) {
            u32* bin = plane + slot_of(stretch.values[Block::warp()][k]);
            atomicAdd(bin, stretch.weights[k]);
            if (counts_rows) atomicAdd(bin + PLANE, 1u);
          }
          const u32 found = __popc(__ballot_sync(ALL_LANES, in_class));
          done += found;
          if (found < 32 && done < size) close_class(), label = stretch.labels[done];
        }
        Block::sync();
      }
      if (!scans) continue;
      close_class();
      const u32 allowed = counts_rows ? take_allowed_cuts(plane + PLANE, node, tree.batch.growth) : 255;
      float estimates[8], highest = 0;
#pragma unroll
      for (u32 j = 0; j < 8; j++)
        estimates[j] = allowed >> j & 1 ? cuts.estimate(sides[j]) : 0, highest = max(highest, estimates[j]);
      cuts.raise_bar(highest, squares);
#pragma unroll
      for (u32 j = 0; j < 8; j++) cuts.enter(sides[j], estimates[j], code | (lane() * 8 + j));
    }
    return cuts.winner();
  }
};
