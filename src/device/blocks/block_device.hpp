#pragma once

// A small tissue cannot fill a GPU, and its launches take longer than its work. A *BlockDevice* is one block
// of a GPU's threads. It only records its launches and copies. When the host needs a result, one kernel
// replays them all, with a barrier between two. A GPU has room for over a hundred of these at once, each
// driven by a thread of the host, and each runs the code of an ordinary run.

#include "device/device.hpp"
#include "device/gpu_compiler.hpp"

namespace tecido {

/// So many runs have a block at one time. Others wait for theirs.
inline constexpr int most_blocks = 128;

/// What the blocks of one GPU share, or pass on from run to run.
struct BlockPool;

std::shared_ptr<BlockPool> make_block_pool(GpuCompiler compiler, std::string name, double free_bytes);

/// The GPU's context must be the calling thread's. The device serves a run of one part.
std::unique_ptr<Device> open_block_device(const std::shared_ptr<BlockPool>& pool);

}  // namespace tecido
