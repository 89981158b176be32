// The best of many Gini cuts, with few gains worked out in FP64, which a T4 runs at 1/32 of its FP32 rate.
//
// A cut's purity P is left_squares / left_weight + right_squares / right_weight. Its gain is P less the
// unsplit node's, in FP64, rounded to FP32. A cut is dropped if its FP32 estimate of P is below 1 - 16u times
// the highest, where u = 2^-24. That never drops the winner. All terms are positive, so an estimate is within
// 5u of P: two roundings in a sum of squares, and one each in the weight, the division and the addition.
// The winner's gain is at least that of the cut with the highest estimate, and a gain is below P, so rounding
// the two hides at most 2u of P. With the bar's own rounding that is 13u, and FP64's errors are far below u.
#pragma once
#include "records.cuh"
#include "team.cuh"

// Sums over the classes so far, for one cut.
struct Sides {
  u32 left_weight = 0;
  u64 left_squares = 0, right_squares = 0;

  DEVICE void add_class(u32 left, u32 total) {
    left_weight += left, left_squares += (u64)left * left, right_squares += (u64)(total - left) * (total - left);
  }
  DEVICE bool operator==(const Sides& other) const {
    return left_weight == other.left_weight && left_squares == other.left_squares && right_squares == other.right_squares;
  }
};

// A lane holds its last cut to pass the bar, and settles it only if it still passes when the next one comes, or at
// the end. Lanes then settle together, and a warp pays for FP64 however few of them need it.
struct Contest {
  static constexpr float MARGIN = 0x1p-20f;
  const u32 weight;
  float bar = 0, held_estimate = 0;
  double unsplit_purity = 0;
  Sides held;
  u32 held_code = 0;
  u64 best = 0;

  DEVICE explicit Contest(u32 weight) : weight(weight) {}

  // Some cards convert 64-bit integers at the FP64 rate.
  static DEVICE float to_float(u64 value) { return (float)(u32)(value >> 32) * 0x1p32f + (float)(u32)value; }

  // 0 where a side is empty, and otherwise at least 2, since weights are whole.
  DEVICE float estimate(const Sides& sides) const {
    if (sides.left_weight == 0 || sides.left_weight == weight) return 0;
    return to_float(sides.left_squares) / (float)sides.left_weight +
           to_float(sides.right_squares) / (float)(weight - sides.left_weight);
  }

  // The whole warp, before it enters cuts with up to these estimates. `squares` is the unsplit node's sum.
  DEVICE void raise_bar(float highest, u64 squares) {
    if (bar == 0) unsplit_purity = (double)squares / (double)weight, bar = 1;
    bar = max(bar, __uint_as_float(max_of<Warp>(__float_as_uint(highest))) * (1 - MARGIN));
  }

  DEVICE void enter(const Sides& sides, float estimate, u32 code) {
    if (estimate < bar) return;
    if (sides == held) code = min(code, held_code);  // as after an empty bin
    else settle();
    held = sides, held_estimate = estimate, held_code = code;
  }

  DEVICE void settle() {
    if (held_estimate == 0 || held_estimate < bar) return;
    const double left = held.left_weight, right = weight - held.left_weight;
    const double purity = ((double)held.left_squares * right + (double)held.right_squares * left) / (left * right);
    const double gain = purity - unsplit_purity;
    best = larger(best, make_cut(gain > 0 ? (float)gain : 0.0f, held_code));
  }

  DEVICE u64 winner() { return settle(), best; }
};
