#include "io/checkpoint_file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <bit>
#include <cstring>
#include <utility>

#include "base/checksum.hpp"

namespace tecido {

namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view signature = "tecido-state";

struct ArrayHeader {
    std::uint32_t name_bytes;
    ItemBytes type;
    std::uint64_t count;
};

template <class T>
std::span<const std::byte> bytes_of(const T& value) {
    return std::as_bytes(std::span(&value, 1));
}

template <class T>
T value_in(std::span<const std::byte> bytes) {
    T value;
    std::memcpy(&value, bytes.data(), sizeof value);
    return value;
}

std::string_view as_characters(std::span<const std::byte> bytes) {
    return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

std::shared_ptr<const std::byte> map_file(const std::filesystem::path& path, std::size_t size) {
    const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
    void* memory = descriptor < 0 ? MAP_FAILED : mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    const int cause = errno;
    if (descriptor >= 0) close(descriptor);
    if (memory == MAP_FAILED)
        throw InputError({path.string()}, "it cannot be read: {}. Check its permissions.",
                         std::strerror(cause));
    return {static_cast<const std::byte*>(memory),
            [memory, size](const std::byte*) { munmap(memory, size); }};
}

}  // namespace

CheckpointWriter::CheckpointWriter(const std::filesystem::path& path) : file_(path) {
    append(std::as_bytes(std::span(signature)));
    append(bytes_of(checkpoint_format));
}

void CheckpointWriter::begin_array(const std::string& name, ItemBytes type, std::uint64_t count) {
    append(bytes_of(ArrayHeader{static_cast<std::uint32_t>(name.size()), type, count}));
    append(std::as_bytes(std::span(name)));
}

void CheckpointWriter::append(std::span<const std::byte> bytes) {
    checksum_ = checksum_of(as_characters(bytes), checksum_);
    if (!bytes.empty()) file_.write(as_characters(bytes));
}

void CheckpointWriter::commit() {
    file_.write(as_characters(bytes_of(checksum_)));
    file_.settle();
    file_.commit();
}

CheckpointReader::CheckpointReader(const std::filesystem::path& path, bool checks_sum) {
    const auto damaged = [&](std::string_view cause) {
        return InputError(
            {path.string()},
            "this checkpoint is damaged: {}. Restore it from a copy, or run the case from its start.", cause);
    };
    std::error_code error;
    const std::size_t size = std::filesystem::file_size(path, error);
    if (error || size < signature.size() + 2 * sizeof(std::uint32_t)) throw damaged("it is cut short");
    mapping_ = map_file(path, size);
    const std::span<const std::byte> whole(mapping_.get(), size);
    std::span<const std::byte> rest = whole.first(size - sizeof(std::uint32_t));
    const auto take = [&](std::uint64_t count, std::size_t item_bytes = 1) {
        if (count > rest.size() / item_bytes) throw damaged("it is cut short");
        return std::exchange(rest, rest.subspan(count * item_bytes)).first(count * item_bytes);
    };
    if (as_characters(take(signature.size())) != signature) throw damaged("it does not begin as one does");
    if (const auto format = value_in<std::uint32_t>(take(sizeof checkpoint_format));
        format > checkpoint_format)
        throw InputError({path.string()},
                         "it has format {}, and this tecido reads up to {}. Install a newer one.", format,
                         checkpoint_format);
    while (!rest.empty()) {
        const auto header = value_in<ArrayHeader>(take(sizeof(ArrayHeader)));
        if (header.type != ItemBytes::text && header.type != ItemBytes::single &&
            header.type != ItemBytes::full)
            throw damaged("an array has no known type");
        const std::string name(as_characters(take(header.name_bytes)));
        arrays_[name] = {header.type, take(header.count, static_cast<std::size_t>(header.type))};
    }
    if (checks_sum && checksum_of(as_characters(whole.first(size - sizeof(std::uint32_t)))) !=
                          value_in<std::uint32_t>(whole.last(sizeof(std::uint32_t))))
        throw damaged("its checksum is wrong");
}

double CheckpointReader::Array::operator[](std::size_t index) const {
    const std::span<const std::byte> item = bytes.subspan(index * static_cast<std::size_t>(type));
    return type == ItemBytes::full     ? value_in<double>(item)
           : type == ItemBytes::single ? value_in<float>(item)
                                       : value_in<char>(item);
}

CheckpointReader::Array CheckpointReader::find(const std::string& name) const {
    const auto found = arrays_.find(name);
    return found == arrays_.end() ? Array() : found->second;
}

}  // namespace tecido
