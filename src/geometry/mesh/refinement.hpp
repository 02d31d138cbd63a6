#pragma once

#include "geometry/mesh/mesh.hpp"

namespace tecido {

/// Halves every edge, so that a line becomes 2 elements, a surface element 4 and a solid 8 (a pyramid
/// becomes 6 pyramids and 4 tetrahedra). Elements that shared a face or an edge still do.
///
/// The old nodes keep their numbers. Children come in their parents' order, with their tags, their data
/// and the sign of their volume. A line that joins two surfaces or solids without being an edge of
/// one, as between the sheets of a bilayer, is kept whole, and the new nodes between such lines get
/// lines too, which come last. An element that repeats nodes to stand
/// for a simpler shape is refined as that shape.
Mesh refine_mesh(const Mesh& mesh);

}  // namespace tecido
