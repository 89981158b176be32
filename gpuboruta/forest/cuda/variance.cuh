// Regression and two classes: the cut that most lowers the target's variance.
//
// A row adds its weight, and its weighted target scaled to the node's own range, so precision returns
// as soon as an outlier is split off. Where both sums fit one word they are packed, and the work halves.
#pragma once
#include "node.cuh"

// A gain is cheap here, so every cut is settled as it comes.
struct Contest {
  u64 best = 0;
  DEVICE u64 winner() const { return best; }
};

struct Criterion {
  static constexpr u32 LIGHT_BITS = 10;  // a node lighter than this many bits is always packed
  const Tree& tree;
  const NodeRows node;
  u32 shift, weight_bits, total;  // total: of the amounts, in small nodes only
  bool packs;

  DEVICE Criterion(const Tree& tree, const NodeRows& node) : tree(tree), node(node) {
    weight_bits = bit_length(node.weight);
    const u32 bits = bit_length((u64)node.weight * (node.highest - node.lowest));
    shift = bits - min(bits, weight_bits <= LIGHT_BITS ? 32 - weight_bits : 30);
    packs = weight_bits + bits - shift <= 32;
  }

  DEVICE u32 amount(Row row, u32 weight) const { return (u64)weight * (row.y - node.lowest) >> shift; }

  DEVICE u64 cut(u32 left_weight, u32 left_sum, u32 total, u32 code) const {
    const float left = (int)left_weight, right = (int)(node.weight - left_weight);
    const float contrast = (float)(int)left_sum * right - (float)(int)(total - left_sum) * left;
    return make_cut(contrast * contrast / (left * right), code);
  }

  DEVICE Contest contest() const { return {}; }

  DEVICE double impurity_fall(float gain) const {
    return (double)gain / (double)node.weight * (double)(1ull << shift) * (double)(1ull << shift);
  }

  static DEVICE Node pure_leaf(u32 y) { return {LEAF, __float_as_uint((float)y)}; }

  template <class Team>
  DEVICE Node mixed_leaf(const OpenNode& open) const {
    u32 own = 0;
    for (u32 k = Team::rank(); k < node.count; k += Team::size()) own += amount(node.rows[k], tree.weight(node.rows[k]));
    const u64 sum = (u64)sum_of<Team>(own) << shift;
    const float share = tree.batch.growth.votes ? 2 * sum + (open.key & 1) > node.weight : (float)sum / (float)node.weight;
    return {LEAF, __float_as_uint((float)node.lowest + share)};
  }

  static DEVICE float leaf_loss(const Tree& tree, Node leaf, u32 y) {
    const float error = ((float)y - __uint_as_float(leaf.next)) * (float)tree.batch.growth.loss_scale;
    return error * error;
  }

  // One warp: tile.firsts takes weights, or both packed, and tile.seconds the amounts.
  DEVICE void describe_rows(Tile& tile) {
    u32 own = 0;
    for (u32 k = lane(); k < (node.count + 3) / 4 * 4; k += 32) {
      const u32 weight = k < node.count ? tree.weight(node.rows[k]) : 0, added = weight ? amount(node.rows[k], weight) : 0;
      tile.firsts[k] = packs ? added << weight_bits | weight : weight, tile.seconds[k] = added, own += added;
    }
    total = sum_of<Warp>(own);
  }

  DEVICE u32 sum_up_to(const u8* values, const u32* amounts, u32 bin) const {
    const u32 limit = bin << 24 | 0xffffff;  // a value in a word's top byte compares with no masking
    u32 sum = 0;
#pragma unroll 1
    for (u32 k = 0; k < node.count; k += 4) {
      const u32 four = *(const u32*)(values + k);
      const FourWords added = *(const FourWords*)(amounts + k);
#pragma unroll
      for (u32 j = 0; j < 4; j++)
        if (four << (24 - 8 * j) <= limit) sum += added.word[j];
    }
    return sum;
  }

  DEVICE void try_cut(Contest& contest, const Tile& tile, const u8* values, u32 bin, u32 code, bool allowed) const {
    if (!allowed) return;
    const u32 first = sum_up_to(values, tile.firsts, bin);
    const u32 left_weight = packs ? first & ((1u << weight_bits) - 1) : first;
    const u32 left_sum = packs ? first >> weight_bits : sum_up_to(values, tile.seconds, bin);
    if (left_weight < node.weight) contest.best = larger(contest.best, cut(left_weight, left_sum, total, code | bin));
  }

  // A block fills as many candidates' histograms at once as fit, then a warp scans each.
  DEVICE u64 best_by_histograms(const Candidate* listed, u32 count, u32* histograms) const {
    const bool counts_rows = tree.batch.growth.min_leaf_rows > 1;
    const u32 words = (2 - packs + counts_rows) * PLANE;
    const u32 group = even_share(count, min(tree.batch.histogram_words / words, Block::size()));
    u64 best = 0;
    for (u32 first = 0; first < count; first += group) {
      const Filler filler(listed + first, min(group, count - first));
      filler.visit(tree, node.rows, node.count, [&](u32, Row row, u32 value, u32 weight) {
        const u32 added = amount(row, weight);
        u32* bin = histograms + filler.own * words + slot_of(value);
        // Unpacked, the first plane holds weight less amount: with two classes, one of the two is zero.
        const u32 rest = packs ? added << weight_bits | weight : weight - added;
        if (rest) atomicAdd(bin, rest);
        if (!packs && added) atomicAdd(bin + PLANE, added);
        if (counts_rows) atomicAdd(bin + (2 - packs) * PLANE, 1u);
      });
      Block::sync();
      for (u32 c = Block::warp(); c < filler.n_candidates; c += Block::size() / 32)
        best = larger(best, scan(listed[first + c].code, histograms + c * words, counts_rows));
      Block::sync();
    }
    return best;
  }

  DEVICE u64 scan(u32 code, u32* planes, bool counts_rows) const {
    const u32 allowed = counts_rows ? take_allowed_cuts(planes + (2 - packs) * PLANE, node, tree.batch.growth) : 255;
    u32 weights[8], sums[8];
    u32 total = take_running_sums(planes, weights);
    if (packs) {
      total >>= weight_bits;
#pragma unroll
      for (u32 j = 0; j < 8; j++) sums[j] = weights[j] >> weight_bits, weights[j] &= (1u << weight_bits) - 1;
    } else {
      total = take_running_sums(planes + PLANE, sums);
#pragma unroll
      for (u32 j = 0; j < 8; j++) weights[j] += sums[j];
    }
    u64 best = 0;
#pragma unroll
    for (u32 j = 0; j < 8; j++)
      if (weights[j] - 1 < node.weight - 1 && allowed >> j & 1)
        best = larger(best, cut(weights[j], sums[j], total, code | (lane() * 8 + j)));
    return best;
  }
};
