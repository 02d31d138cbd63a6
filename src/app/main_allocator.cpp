// Filling a new array of the host costs mostly page faults, which one thread takes one after another. Where
// Linux gives large pages only on request, the program therefore asks for them.

#include <sys/mman.h>

#include <cstdint>
#include <cstdlib>
#include <new>

#ifndef __SANITIZE_ADDRESS__

void* operator new(std::size_t bytes) {
    constexpr std::size_t large_page_bytes = std::size_t{2} << 20;
    void* memory = std::malloc(bytes == 0 ? 1 : bytes);
    if (memory == nullptr) throw std::bad_alloc();
    if (bytes >= 2 * large_page_bytes) {
        const std::size_t skipped = -reinterpret_cast<std::uintptr_t>(memory) % large_page_bytes;
        madvise(static_cast<char*>(memory) + skipped, (bytes - skipped) / large_page_bytes * large_page_bytes,
                MADV_HUGEPAGE);
    }
    return memory;
}

void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*bytes*/) noexcept { std::free(memory); }

#endif
