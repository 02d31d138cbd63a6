#include "physics/cell_store.hpp"

namespace tecido {

CellStore::CellStore(Device& device, const CellProgram& program, int cells)
    : program_(program),
      tile_(device.shape(program.precision).tile),
      cells_((cells + tile_ - 1) / tile_ * tile_),
      words_(device, program.precision, offset_of(cells_, 1)),
      uniforms_(device, program.precision, program.uniforms),
      table_(device, program.precision,
             program.table.interleave(device.shape(program.precision).table_group)) {}

std::vector<double> CellStore::pack(const std::vector<std::vector<double>>& inputs) const {
    std::vector<double> packed(offset_of(static_cast<int>(inputs.size()), 1));
    for (int cell = 0; cell < std::ssize(inputs); ++cell) {
        const std::vector<double> words = program_.words_from(inputs[cell]);
        for (int word = 1; word < std::ssize(words); ++word) packed[offset_of(cell, word)] = words[word];
    }
    return packed;
}

std::vector<std::vector<double>> CellStore::read(int first, int count) const {
    const std::vector<double> packed = words_.read(offset_of(first, 1), offset_of(count, 1));
    std::vector words(count, std::vector<double>(program_.words()));
    for (int cell = 0; cell < count; ++cell) {
        for (int word = 1; word < program_.words(); ++word) words[cell][word] = packed[offset_of(cell, word)];
    }
    return words;
}

}  // namespace tecido
