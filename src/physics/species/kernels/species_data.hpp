#pragma once

// The arguments of the species' kernels. Untyped pointers are to Scalar on the device.

#include "codegen/kernels/cell_data.hpp"
#include "linalg/sparse/kernels/operator_data.hpp"

namespace tecido::kernel {

constexpr int most_species = 80;
constexpr int most_flows = 120;

/// Sets of weights: that of isotropic movement, and one for each anisotropy.
constexpr int most_links = 4;

/// One way in which a species moves. A species' flows stand together, with its diffusion last.
struct Flow {
    enum Kind { diffusion, taxis, carriage };

    Kind kind;
    int species;
    /// A species, or their number plus that of a formula. For carriage it is a coordinate, in spacings.
    int attractant;
    int field;    ///< the row that holds its coefficient, over the largest; or -1
    int formula;  ///< that gives its coefficient; or -1
    int sign;     ///< of a uniform coefficient
    int links;
    int slopes;       ///< the first of the two rows that limit the species' drift; or -1
    bool is_fitted;   ///< whether drift and diffusion give one flux, after Scharfetter and Gummel
    bool ends_drift;  ///< whether it is the last of the species' taxis and carriage
};

/// How much more of a species than it has a node may seem to lose along a coupling that is negative.
constexpr double antidiffusion_reach = 2;

/// Where each number stands in `SpeciesArguments`. They travel with the launch, which costs a GPU no loads.
enum SpeciesNumber {
    number_time_ms,
    number_weight_ms,  ///< of the rate
    number_keep,       ///< how far the result is moved towards the start
    number_dither,     ///< from -1/2 to 1/2
    number_scales,     ///< for each flow, its largest coefficient; for carriage, the period or 0
    /// For each species: 0 if it must not turn negative, and minus infinity otherwise.
    number_lowest = number_scales + most_flows,
    number_clamps = number_lowest + most_species,  ///< to which lower values are raised
    /// In Euler's method, the fastest relaxation that the step allows. Otherwise, what is added to a value
    /// before its error is divided by it.
    number_levels = number_clamps + most_species,
    number_sizes = number_levels + most_species,  ///< beyond which a value is reported as a new peak
    species_numbers = number_sizes + most_species
};

/// What went wrong at a node, the most telling first.
enum class Trouble { too_stiff, not_finite, negative };

/// Each entry is the least of the codes that nodes offer, or `no_failure`. Codes end in a slot and a species.
struct SpeciesRecord {
    FailureCode trouble;              ///< starts with the step of the burst and the Trouble
    FailureCode error;                ///< starts with the inverted leading bits of a float
    FailureCode peaks[most_species];  ///< wholly the inverted bits of a double
};
constexpr int trouble_step_shift = 44;
constexpr int trouble_kind_shift = 42;
constexpr int trouble_slot_shift = 11;

struct SpeciesArguments {
    // Each of these holds one row of `stride` numbers for each species.
    const void* input;
    void* output;
    const void* start;   ///< of the whole step; null if it plays no part
    const void* fields;  ///< rows of varying parameters, then of coefficients
    void* slopes;
    Offset stride;
    /// The slots of each segment that are free to change: in row 0 the tissue, and more for held species.
    const unsigned short* masks;
    OperatorData weights[most_links];  ///< of a unit diffusion coefficient
    CellData cell;

    SpeciesRecord* record;
    FailureCode step_code;
    /// If positive, this stage ends a step, and errors beyond it are recorded.
    float least_error;
    union {
        float single[species_numbers];
        double full[species_numbers];
    };
};

/// Its vectors hold each species' own slots in turn, in units of that species' allowed error there.
struct LinearisedArguments {
    SpeciesArguments species;  ///< whose `start` has the values at which all is linearised
    const void* given;
    void* result;
    Index first_slot;
    Index slots;
};

/// Its arrays are vectors, or several in turn.
struct LinkListArguments {
    LinearisedArguments linearised;  ///< whose `species.output` has its own number at each slot
    void* inflows;                   ///< by link; if null, the result is the number of links
    void* sources;                   ///< by link, the slot at its other end
    void* diagonals;
};

struct MeanArguments {
    const void* values;
    const void* weights;  ///< null if all are 1
    double* total;
};

}  // namespace tecido::kernel
