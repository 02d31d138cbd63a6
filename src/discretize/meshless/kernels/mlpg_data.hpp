#pragma once

#include "geometry/cloud/kernels/cloud_data.hpp"

namespace tecido::kernel {

/// The support that one side of a node has settled on.
struct Fit {
    unsigned char wanted;
    unsigned char count;
    unsigned char order;
};

/// Counts, and the first node that has each fault.
struct CloudReport {
    Offset lowered;  ///< to a linear fit
    unsigned long long singular;
    unsigned long long floating;
};

/// The k and f on one side of a node.
struct NodeMedium {
    double coefficient;
    double source;  ///< per mm^2, in place of m^2
};

struct MlpgData {
    CloudData cloud;
    int support;
    double penalty;
    Index first_row, end_row;  ///< of this part
    Index* parents;  ///< of the pieces that supports join: one above each node's parent, and 0 at a root
    Fit* fits;       ///< two for each node
    CloudReport* report;
    const NodeMedium* media;  ///< two for each node; null if all have the uniform one
    NodeMedium uniform;
    const unsigned char* is_held;

    // The system.
    Offset* first;
    Index* columns;
    double* values;
    double* sources;
    double* boundary_weights;  ///< of a held node's potential, or of the sum of a free one's fluxes per mm
};

/// Gradients are per mm.
struct Reading {
    double potential;
    Vec gradient;
    Vec flux;  ///< k times the gradient; at an interface, the mean of the two sides
};

struct ReadArguments {
    MlpgData data;
    const double* solution;
    const Index* nodes;    ///< null for all
    const Search* points;  ///< in place of nodes
    Reading* readings;
};

struct SelectionArguments {
    const CloudNode* nodes;
    Offset* places;
    Index* rows;
    CloudNode* selected;
};

struct RightSideArguments {
    const double* sources;
    const double* boundary_weights;
    const Index* rows;
    const double* values;
    double* right_side;
};

struct PieceArguments {
    MlpgData data;

    Index* is_anchored;  ///< by root
};

}  // namespace tecido::kernel
