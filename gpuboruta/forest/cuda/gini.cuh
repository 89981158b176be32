// Three classes or more: the cut that most lowers Gini impurity.
//
// A node's rows are grouped by class, rising or falling, so classes are taken one after another and
// no memory grows with their number.
#pragma once
#include "gini_contest.cuh"
#include "node.cuh"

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

  // Up to a candidate per warp at once. Class by class, the whole block fills their histograms, and each
  // warp adds its own to the sums that it keeps in registers.
  DEVICE u64 best_by_histograms(const Candidate* listed, u32 count, u32* histograms) const {
    Contest cuts = contest();
    const u32 group = even_share(count, Block::size() / 32);
    for (u32 first = 0; first < count; first += group) {
      const Filler filler(listed + first, min(group, count - first));
      const bool scans = Block::warp() < filler.n_candidates;
      const u32 code = scans ? listed[first + Block::warp()].code : 0;
      u32 allowed = 255, running[8] = {};
      const auto sum_rows = [&](u32 begin, u32 end, bool weighted) {
        filler.visit(tree, node.rows + begin, end - begin, [&](Row, u32 value, u32 weight) {
          atomicAdd(histograms + filler.own * PLANE + slot_of(value), weighted ? weight : 1);
        });
        Block::sync();
        const u32 total = scans ? take_running_sums(histograms + Block::warp() * PLANE, running) : 0;
        Block::sync();
        return total;
      };
      if (tree.batch.growth.min_leaf_rows > 1) {
        sum_rows(0, node.count, false);
#pragma unroll
        for (u32 j = 0; j < 8; j++) allowed ^= (u32)!node.allows(running[j], tree.batch.growth) << j;
      }
      Sides sides[8];
      u64 squares = 0;
      for (u32 begin = 0, end; begin < node.count; begin = end) {
        end = class_end(begin);
        const u32 total = sum_rows(begin, end, true);
        squares += (u64)total * total;
#pragma unroll
        for (u32 j = 0; j < 8; j++) sides[j].add_class(running[j], total);
      }
      if (!scans) continue;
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
