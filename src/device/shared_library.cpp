#include "device/shared_library.hpp"

#include <dlfcn.h>

#include "base/error.hpp"

namespace tecido {

SharedLibrary::SharedLibrary(const std::string& name) : handle_(dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL)) {
    if (handle_ == nullptr) throw RunError("{}.", dlerror());
}

void* SharedLibrary::address(const std::string& name) const {
    void* found = dlsym(handle_, name.c_str());
    if (found == nullptr) throw RunError("{}.", dlerror());
    return found;
}

}  // namespace tecido
