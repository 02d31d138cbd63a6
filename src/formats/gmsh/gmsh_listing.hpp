#pragma once

#include <map>
#include <utility>

#include "formats/input_file.hpp"
#include "geometry/mesh/mesh.hpp"

namespace tecido {

/// Finds nodes or elements by their numbers in a file, which may be sparse and in any order.
class GmshNumbers {
public:
    static constexpr std::int64_t highest = std::numeric_limits<std::int64_t>::max();

    void add(std::int64_t number, int item) { entries_.emplace_back(number, item); }
    /// Prepares for `read_item`, and refuses a repeated number. `what` is as in "node".
    void sort(const RecordFile& file, std::string_view what);
    /// Gives the items the order of their numbers, and returns where each was before.
    std::vector<int> rank_items();

    /// Reads a number, and gives its item.
    template <class Stored>
    int read_item(RecordFile& file) const {
        return item_of(file.whole<Stored>(number_of_, 0, highest), file);
    }

private:
    [[nodiscard]] int item_of(std::int64_t number, const RecordFile& file) const;

    std::vector<std::pair<std::int64_t, int>> entries_;
    std::string what_;
    std::string number_of_;  ///< for messages; empty until sorted
    bool is_dense_ = false;
};

struct GmshType {
    std::optional<Shape> shape;  ///< none for a point
    int nodes = 1;

    [[nodiscard]] int dimension() const { return shape ? dimension_of(*shape) : 0; }
};

/// Reads the number of an element type.
GmshType read_gmsh_type(RecordFile& file);

/// Reads a point's three coordinates.
Point read_gmsh_point(RecordFile& file);

/// A Gmsh file's mesh as it is listed, before its groups become tags.
class GmshListing {
public:
    /// A dimension, and a number that is unique only within it.
    using Key = std::pair<int, int>;

    /// The entity and the physical groups that some elements belong to.
    struct Owner {
        int dimension = 0;
        int entity = 0;
        std::vector<int> groups;
        bool is_partition_boundary = false;
    };

    /// The item of an element that is not in `mesh`.
    static constexpr int left_out = -1;

    Mesh mesh;  ///< whose tags are indices into `owners`
    std::vector<Owner> owners;
    std::map<int, std::vector<int>> nodes_of_point_owner;
    std::map<Key, std::string> group_names;
    std::map<Key, int> owner_of_entity;  ///< in version 4.1
    GmshNumbers node_numbers;
    GmshNumbers element_numbers;
    bool has_higher_order = false;

    /// Makes the points follow their numbers, once all are read.
    void finish_nodes(const RecordFile& file);

    /// Precedes the allocation of an array. A few lines can ask for one as large as the mesh, so their
    /// total is held to a multiple of the file's size.
    void claim_values(const RecordFile& file, std::int64_t count);

    /// Reads the rest of an element's record, which is its nodes, and keeps its corners.
    template <class Stored>
    void read_element(RecordFile& file, const GmshType& type, std::int64_t number, int owner) {
        std::array<int, most_corners> corners = {};
        for (int at = 0; at < type.nodes; ++at) {
            const int node = node_numbers.read_item<Stored>(file);
            if (at < most_corners) corners[at] = node;
        }
        file.end_record();
        add_element(type, corners, number, owner);
    }

private:
    void add_element(const GmshType& type, std::span<const int> corners, std::int64_t number, int owner);

    std::int64_t claimed_values_ = 0;
};

/// Reads what stands between `$name` and its end in version 2.2. False if it is no section of the mesh.
bool read_gmsh2_section(RecordFile& file, std::string_view name, GmshListing& listing);

/// The same for version 4.1, whose binary counts have `size_bytes`.
bool read_gmsh4_section(RecordFile& file, std::string_view name, int size_bytes, GmshListing& listing);

/// Reads a count on a line of its own, which is text even in a binary file.
std::int64_t read_gmsh_count(RecordFile& file, std::string_view what, std::int64_t lowest = 0,
                             std::int64_t highest = RecordFile::most_records);

/// Reads the rest of a line without its quotes.
std::string read_gmsh_text(RecordFile& file);

/// Gathers $NodeData and $ElementData in the listing's mesh, with NaN where they give nothing.
class GmshDataReader {
public:
    void read(RecordFile& file, bool is_of_nodes, GmshListing& listing);

private:
    std::map<std::pair<bool, std::string>, std::int64_t> first_step_of_;
    std::map<std::pair<bool, std::string>, std::size_t> array_of_;
};

/// Gives each group a tag that no other dimension has, and describes those that differ from its number.
std::string choose_distinct_tags(std::map<GmshListing::Key, int>& tag_of);

/// Turns Gmsh's groups, which overlap and are numbered within each dimension, into tags.
Mesh tagged_gmsh_mesh(GmshListing listing, const RecordFile& file);

}  // namespace tecido
