#include "physics/cells/cell_store.hpp"

#include <filesystem>

#include "base/text.hpp"
#include "device/transfers.hpp"
#include "model/added_states.hpp"

namespace tecido {

std::string model_identity(const Ode& ode) {
    // Cells that were saved without pores have none.
    std::vector<std::string> own = ode.state_names;
    std::erase(own, pores_name);
    return std::filesystem::path(ode.source).filename().string() + "\t" + join(own, " ");
}

CellConstants::CellConstants(Device& device, const CellProgram& program)
    : uniforms_(device, program.precision, program.uniforms),
      table_(device, program.precision,
             program.table.interleave(device.shape(program.precision).table_group)) {}

CellStore::CellStore(Device& device, const CellProgram& program, IndexRange cells)
    : device_(device),
      program_(program),
      tile_(device.shape(program.precision).tile),
      range_{cells.begin / tile_ * tile_, (cells.end + tile_ - 1) / tile_ * tile_},
      words_(device, program.precision, offset_of(range_.size(), 1), 0, offset_of(range_.begin, 1)),
      constants_(device, program) {}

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

void CellStore::copy_word(int word, int first, const ScalarArray& column, bool is_read) const {
    const std::size_t bytes = tile_ * scalar_bytes(program_.precision);
    const std::size_t pitch = bytes * (program_.words() - 1);
    const std::size_t tiles = column.size() / tile_;
    void* stored = words_.data(offset_of(first, word));
    if (tiles > 0)
        device_.transfers().copy(Transfers::Queue::main,
                                 is_read ? Copy{column.data(), stored, bytes, tiles, bytes, pitch}
                                         : Copy{stored, column.data(), bytes, tiles, pitch, bytes});
    device_.synchronize();
}

std::vector<double> CellStore::read_word(int word, IndexRange cells) const {
    const ScalarArray column(device_, program_.precision, cells.size());
    copy_word(word, cells.begin, column, true);
    return column.read_all();
}

void CellStore::write_word(int word, int first, std::span<const double> values) {
    copy_word(word, first, {device_, program_.precision, values}, false);
}

}  // namespace tecido
