#pragma once

#include "geometry/geometry.hpp"
#include "geometry/mesh/tissue_mesh.hpp"

namespace tecido {

/// The nodes of a mesh or a network that are simulated, in reverse Cuthill-McKee order.
class MeshNodes final : public Geometry {
public:
    /// Scar takes elements out of a mesh, and cells out of a network. The mesh must outlive this.
    MeshNodes(const TissueMesh& tissue, const std::optional<Field>& scar, int segment_width);

    [[nodiscard]] std::int64_t nodes() const override { return std::ssize(node_of_slot_); }
    [[nodiscard]] Numbering numbering() const override { return numbering_; }
    [[nodiscard]] unsigned members(int segment) const override {
        return numbering_.packed_members(nodes(), segment);
    }
    [[nodiscard]] std::int64_t number_of(Slot slot) const override { return node_of_slot_[slot]; }
    [[nodiscard]] Site site(Slot slot) const override { return tissue_.node_site(node_of_slot_[slot]); }
    [[nodiscard]] std::optional<Slot> nearest(const Point& point_mm) const override;
    [[nodiscard]] double spacing_mm() const override { return tissue_.spacing_mm(); }
    [[nodiscard]] std::array<Point, 2> bounds_mm() const override { return bounds_mm_; }

    [[nodiscard]] const TissueMesh& tissue() const { return tissue_; }
    /// -1 for a node that is not simulated.
    [[nodiscard]] const std::vector<Slot>& slots_of_nodes() const { return slot_of_node_; }
    /// The elements that conduct, roughly in the order of their slots.
    [[nodiscard]] const std::vector<int>& elements() const { return elements_; }
    /// In that order.
    [[nodiscard]] SiteList element_sites() const {
        return {static_cast<int>(elements_.size()),
                [this](int at) { return tissue_.element_site(elements_[at]); }};
    }
    /// The positions in that list of those at a slot.
    [[nodiscard]] std::vector<int> elements_at(Slot slot) const;
    /// For each slot with a node, the others that share such an element with it, in order.
    [[nodiscard]] const IndexLists& neighbours() const { return neighbours_; }
    /// The nodes in each connected piece, the largest first.
    [[nodiscard]] const std::vector<int>& piece_sizes() const { return piece_sizes_; }

private:
    void number_nodes(const IndexLists& by_node, const std::vector<bool>& is_live);
    void sort_elements(const std::vector<bool>& is_kept);

    const TissueMesh& tissue_;
    std::array<Point, 2> bounds_mm_;
    Numbering numbering_;
    std::vector<int> node_of_slot_;
    std::vector<Slot> slot_of_node_;
    std::vector<int> elements_;
    std::vector<int> position_of_element_;
    IndexLists neighbours_;
    std::vector<int> piece_sizes_;
};

}  // namespace tecido
