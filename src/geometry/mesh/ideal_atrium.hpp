#pragma once

#include "geometry/mesh/mesh.hpp"
#include "geometry/vectors.hpp"

namespace tecido {

/// A schematic left atrium in triangles: an ellipsoid about the origin, open at the mitral valve (-z) and at
/// four pulmonary veins, with an appendage. Its fibres circle the valve and each vein.
///
/// It is cut from an icosphere. The tags are BODY 11, LAA 13, LSPV 21, LIPV 23, RSPV 25 and RIPV 27.
Mesh make_ideal_atrium(int subdivisions, const Vector& radii_mm);

}  // namespace tecido
