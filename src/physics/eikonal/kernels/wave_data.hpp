#pragma once

// What the kernels of eikonal waves work on. All is in floats, whose rounding is far below the method's
// error. Lengths are in mm, and times in ms from the first start of a wave.

#include "device/kernels/index.hpp"

namespace tecido::kernel {

/// The time of a node that no wave has reached.
constexpr float never = 1e30F;

struct Triple {
    float x, y, z;
};

/// A step takes the time sqrt(step . metric . step). All entries are 0 where nothing conducts.
struct Metric {
    float xx, yy, zz, xy, xz, yz;
};

struct alignas(16) Arrival {
    float time;
    Triple slope;  ///< the gradient of the time; 0 at a source
};

struct alignas(16) MeshPoint {
    Triple position;
};

/// The other corners of a simplex, as one of its nodes sees them.
struct alignas(16) Facet {
    Index corners[3];  ///< -1 for those that a triangle or a line lacks
    Index metric;
};

/// A voxel's neighbours are numbered with x fastest, so the voxel itself is 13.
constexpr int cube_nodes = 27;
constexpr int cube_centre = 13;
constexpr int cube_rows = 9;

/// The 48 triangles that cover the cube of a voxel's neighbours.
struct CubeTriangles {
    unsigned long long around[cube_nodes];  ///< a bit for each triangle at a neighbour
    unsigned char corners[48][3];
};

struct MediumData {
    const Metric* metrics;

    // Of voxels.
    const unsigned* open;  ///< by slot, a bit for each neighbour that a wave may come from
    const Index* rows;     ///< by segment, what leads from a slot to each row beside it
    const CubeTriangles* triangles;
    int segment_shift;
    int metric_step;  ///< 0 if all voxels have the first
    float spacing;

    // Of a mesh, by slot.
    const MeshPoint* points;
    const Offset* first_facet;
    const Facet* facets;
    const Offset* first_neighbour;
    const Index* neighbours;
};

struct WaveMember {
    Offset first_metric;
    float tolerance;
    float window;  ///< a proposal waits until it is no more than this after the earliest
};

/// An entry is a slot of one member of a batch: slot + member * slots.
struct WaveArguments {
    MediumData medium;
    const WaveMember* of_member;
    Arrival* arrivals;   ///< what neighbours see
    Arrival* proposals;  ///< the same, or an earlier one that waits for its turn
    Index* marks;  ///< twice the last round that has an entry on its list, plus 1 if a neighbour has changed
    Index* lists[2];
    Index* counts;                 ///< of both lists
    unsigned long long* earliest;  ///< for each list, the bits of each member's earliest proposal
    Index slots;
    Index members;
    Index round;
    Index stride;  ///< the items of the launch
};

struct Seed {
    Index entry;
    float time;
    Triple slope;
};

/// No two of the seeds have the same entry.
struct SeedArguments {
    WaveArguments waves;
    const Seed* seeds;
    Index first_entry;
    float start;
};

struct TimesArguments {
    const Arrival* arrivals;
    const Index* entries;  ///< null for consecutive ones
    float* times;
    float* slownesses;  ///< may be null
};

}  // namespace tecido::kernel
