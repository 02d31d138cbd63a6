#pragma once

#include <string>

namespace tecido {

/// A library loaded at run time. It stays loaded until the program ends.
class SharedLibrary {
public:
    /// Throws RunError with the loader's reason.
    explicit SharedLibrary(const std::string& name);

    template <class Signature>
    [[nodiscard]] Signature* function(const std::string& name) const {
        return reinterpret_cast<Signature*>(address(name));
    }

private:
    [[nodiscard]] void* address(const std::string& name) const;

    void* handle_;
};

}  // namespace tecido
