#include "case/anatomy/surrounding_bath.hpp"

#include "case/anatomy/geometry.hpp"

namespace tecido {

namespace {

struct BathKeys : Section {
    using Section::Section;
    TECIDO_KEYS(*this, margin, conductivity);
};

/// With the same items, in the box of a wider shape.
std::shared_ptr<const IndexedImage> widened(const IndexedImage& image, const VoxelShape& shape, int margin) {
    const auto wide = std::make_shared<IndexedImage>(image);
    for (int axis = 0; axis < shape.dimension; ++axis) {
        wide->size[axis] += 2 * margin;
        wide->origin_mm[axis] = shape.origin_mm[axis];
    }
    wide->item_of_voxel.assign(static_cast<std::size_t>(shape.box_voxels()), -1);
    for (std::int64_t& number : wide->voxels) {
        const int item = image.item_of_voxel[number];
        const Point indices = indices_in_box(image, number);
        const auto moved = [&](int axis) {
            return static_cast<int>(indices[axis]) + (axis < shape.dimension ? margin : 0);
        };
        number = number_in_box(*wide, moved(0), moved(1), moved(2));
        wide->item_of_voxel[number] = item;
    }
    return wide;
}

/// Negative within a shape's box.
Field level_of_box(const VoxelShape& shape, const Place& place) {
    Function level;
    Expr highest = level.graph.constant(-HUGE_VAL);
    for (int axis = 0; axis < shape.dimension; ++axis) {
        const double half_mm = shape.voxels[axis] * shape.spacing_mm / 2;
        highest =
            make(Op::max, highest,
                 make(Op::abs, level.graph.input(axis) + -(shape.origin_mm[axis] + half_mm)) + -half_mm);
    }
    level.outputs = {highest.id};
    return {level, place};
}

}  // namespace

void widen_for_bath(Setting& table, Anatomy& anatomy) {
    if (anatomy.kind != Anatomy::Kind::voxels)
        throw InputError(table.place,
                         "it can only surround voxels. Give a solid mesh a geometry.spacing, or make some of "
                         "its elements a region with a bath.");
    const BathKeys keys(table);
    VoxelShape& shape = anatomy.shape;
    const double margin =
        std::ceil(in_steps(as_non_negative(keys.margin.get("10 mm"), "mm"), shape.spacing_mm));
    const bool is_of_image = shape.level_set.has_value();
    shape.level_set = level_of_box(shape, table.place);
    for (int axis = 0; axis < shape.dimension; ++axis) {
        shape.voxels[axis] += 2 * margin;
        shape.origin_mm[axis] -= margin * shape.spacing_mm;
    }
    require_host_memory(shape.box_voxels(), keys.margin->place);
    anatomy.has_bath_around = true;
    if (anatomy.image) anatomy.image = widened(*anatomy.image, shape, static_cast<int>(margin));
    if (is_of_image) shape.level_set = level_of_image(anatomy.image, table.place);
}

void fill_with_bath(Setting& table, FieldReader& fields, SpatialCase& into) {
    const Field is_tissue = into.anatomy.shape.level_set.value().transformed(
        [](Expr level) { return make(Op::less, level, level.number(0)); });
    const Field conductivity =
        in_unit(as_field(BathKeys(table).conductivity.get("0.7 S/m"), fields), parse_unit("S/m"));
    into.regions.push_back(
        {.name = "bath",
         .where = is_tissue.transformed([](Expr inside) { return make(Op::logical_not, inside); }),
         .priority = bath_priority,
         .tissue = {{"bath", {conductivity}}}});
    for (std::optional<Field>* scar : {&into.scar, &into.lesions}) {
        if (*scar)
            *scar = Field::combine(
                std::array{**scar, is_tissue},
                [](std::span<const Expr> both) { return select(both[1], both[0], both[0].number(0)); },
                (*scar)->place());
    }
}

}  // namespace tecido
