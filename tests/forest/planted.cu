// Kernels for two blocks of 64 threads. Each has the fault named above it if `faulty` is 1, and none if it is 0.
typedef unsigned int u32;
struct Fields { u32 *zeros, *workspace, faulty; };  // a word per thread in each

#define FAULTY fields.faulty
#define RANK threadIdx.x
#define PLACE (blockIdx.x * 64 + RANK)
#define RESULT fields.zeros[PLACE]

__device__ u32* cleared_words() {
  __shared__ u32 words[64];
  words[RANK] = 0;
  __syncthreads();
  return words;
}

// race in shared memory
extern "C" __global__ void __launch_bounds__(64) across_warps(const Fields fields) {
  u32* words = cleared_words();
  words[RANK] = 1;
  if (FAULTY) __syncwarp();
  else __syncthreads();
  RESULT = words[RANK ^ 32];
}

// race in shared memory
extern "C" __global__ void across_a_shuffle(const Fields fields) {
  u32* words = cleared_words();
  words[RANK] = 1;
  if (FAULTY) __shfl_sync(~0u, RANK, 0);
  else __syncwarp();
  RESULT = words[RANK ^ 1];
}

// race in shared memory
extern "C" __global__ void store_after_all_have_loaded(const Fields fields) {
  u32* words = cleared_words();
  RESULT = words[0];
  if (!FAULTY) __syncthreads();
  if (__ballot_sync(~0u, true) && RANK == 0) words[0] = 1;
}

// race in global memory
extern "C" __global__ void across_blocks(const Fields fields) {
  if (RANK == 0) fields.zeros[FAULTY ? 0 : blockIdx.x] = 1;
  __syncthreads();
}

// race in global memory
extern "C" __global__ void load_among_atomics(const Fields fields) {
  atomicAdd(fields.zeros, 1u);
  if (FAULTY) fields.workspace[PLACE] = fields.zeros[0];
}

// read of unwritten shared memory
extern "C" __global__ void left_by_another_block(const Fields fields) {
  __shared__ u32 words[64];
  if (!FAULTY || blockIdx.x == 0) words[RANK] = 1;
  __syncthreads();
  RESULT = words[RANK];
}

// read of unwritten shared memory
extern "C" __global__ void last_byte_unwritten(const Fields fields) {
  extern __shared__ u32 words[];
  for (u32 k = 0; k < 4 - FAULTY; k++) ((char*)(words + RANK))[k] = 1;
  __syncwarp();
  RESULT = words[RANK];
}

// read of unwritten shared memory
extern "C" __global__ void atomic_on_unwritten(const Fields fields) {
  extern __shared__ u32 words[];
  if (!FAULTY) words[RANK] = 0;
  atomicAdd(words + RANK, 1u);
}

// read of unwritten global memory
extern "C" __global__ void workspace_unwritten(const Fields fields) {
  if (!FAULTY) fields.workspace[PLACE] = 1;
  __syncwarp();
  RESULT = fields.workspace[PLACE];
}

// access out of bounds
extern "C" __global__ void past_an_array(const Fields fields) { fields.zeros[PLACE + FAULTY] = 1; }

// access out of bounds
extern "C" __global__ void before_an_array(const Fields fields) { fields.zeros[(int)(PLACE - FAULTY)] = 1; }

// access out of bounds
extern "C" __global__ void past_dynamic_shared(const Fields fields) {
  extern __shared__ u32 words[];
  words[RANK + FAULTY] = 1;
}

// access out of bounds
extern "C" __global__ void past_static_shared(const Fields fields) { cleared_words()[RANK + FAULTY] = 1; }

// index out of bounds
extern "C" __global__ void into_the_next_member(const Fields fields) {
  struct { u32 first[4], second[4]; } local = {{RANK}};
  RESULT = local.first[3 + FAULTY];
}

// float out of the integer's range
extern "C" __global__ void negative_to_unsigned(const Fields fields) { RESULT = (unsigned long long)(1.0f - 3.0f * FAULTY); }

// float out of the integer's range
extern "C" __global__ void too_large_for_signed(const Fields fields) { RESULT = (long long)(0x1p63 * FAULTY); }

// float out of the integer's range
extern "C" __global__ void not_a_number(const Fields fields) { RESULT = (int)(0.0f / (1.0f - FAULTY)); }

// misaligned access
extern "C" __global__ void odd_address(const Fields fields) { *(u32*)((char*)&RESULT + FAULTY) = 1; }

// shift by the integer's width or more
extern "C" __global__ void long_shift(const Fields fields) { RESULT = RANK << (31 + FAULTY); }

// integer division by zero
extern "C" __global__ void zero_divisor(const Fields fields) { RESULT = RANK / (1 - FAULTY); }

// threads wait at a barrier that others never reach
extern "C" __global__ void barrier_in_a_branch(const Fields fields) {
  if (!FAULTY || RANK < 32) __syncthreads();
}

// lanes of a warp wait at different intrinsics
extern "C" __global__ void stray_lane(const Fields fields) {
  if (FAULTY && RANK == 3) __syncwarp();
  else __ballot_sync(~0u, true);
}
