#pragma once

#include <map>

#include "device/cpu_device.hpp"
#include "device/kernels/dialect.hpp"

namespace tecido {

/// A type that a kernel takes as a template argument, and that is written at run time, such as a cell model.
/// A function that is written at run time may be given in the same way.
/// Without a compiler, a general type of the same name, built into the program, takes its place.
struct RunTimeType {
    std::string name;
    std::string definition;  ///< in the namespace `kernel`
    /// Wraps a built-in kernel so that the general type is set up in each thread that runs it.
    std::function<HostWork(HostWork)> set_up;
};

/// Kernels that are compiled together. A derived struct declares each of them once:
///
///     struct ScalingKernels : KernelModule {
///         ScalingKernels() : KernelModule({"linalg/kernels/scaling.hpp"}) {}
///         TECIDO_DECLARE_KERNEL(scale, ScaleArguments, scale_row);
///     };
///     const auto kernels = load_kernels(device, precision, ScalingKernels());
///     kernels.scale({.values = values, .factor = 2}, {.items = rows});
///
/// The declaration gives the line of source, the typed member, and the version that is built into the
/// program, in double precision, for machines without a compiler.
class KernelModule {
public:
    /// `macros` are defined ahead of the headers. With TECIDO_CELL_WORDS, a GPU gives each thread the
    /// registers that a cell of so many words needs.
    explicit KernelModule(const std::vector<std::string>& headers, std::vector<RunTimeType> types = {},
                          const std::map<std::string, int>& macros = {});

    [[nodiscard]] std::string source() const;
    /// Makes the kernels ready to launch, and all copies of them too.
    void load(Device& device, Precision precision) const;

    template <class Arguments, void (*Function)(const Arguments&, kernel::Index)>
    Kernel<Arguments> add(const char* name, const char* arguments, const char* function) {
        const auto built_in = [](const void* untyped, int begin, int end, double* /*sums*/) {
            for (int item = begin; item < end; ++item)
                Function(*static_cast<const Arguments*>(untyped), item);
        };
        return Kernel<Arguments>(
            entries_.emplace_back(Entry{name, arguments, sizeof(Arguments), function, built_in}).loaded);
    }

    template <class Arguments, class Sum>
    Kernel<Arguments> add_summing(const char* name, const char* arguments, const char* sum) {
        const auto built_in = [](const void* untyped, int begin, int end, double* sums) {
            kernel::sum_items<Sum>(*static_cast<const Arguments*>(untyped), begin, end, sums);
        };
        return Kernel<Arguments>(
            entries_.emplace_back(Entry{name, arguments, sizeof(Arguments), sum, built_in, true}).loaded);
    }

private:
    friend class ModuleLoader;

    struct Entry {
        std::string name;
        std::string arguments;
        std::size_t argument_bytes;
        std::string function;
        HostWork built_in;
        bool sums = false;
        std::shared_ptr<UntypedKernel> loaded = std::make_shared<UntypedKernel>();
    };

    /// Without a module, the kernels are the built-in ones.
    void bind(const Module& module) const;
    [[nodiscard]] UntypedKernel built_in_kernel(const Entry& entry) const;

    std::string includes_;
    std::vector<RunTimeType> types_;
    std::vector<Entry> entries_;
};

template <class Kernels>
Kernels load_kernels(Device& device, Precision precision, Kernels kernels) {
    kernels.load(device, precision);
    return kernels;
}

/// Compiles several modules at the same time.
class ModuleLoader {
public:
    /// The kernels may be copied at once, and launched after `load`.
    template <class Kernels>
    Kernels add(Device& device, Precision precision, Kernels kernels) {
        waiting_.push_back({&device, precision, static_cast<const KernelModule&>(kernels)});
        return kernels;
    }
    void load();

private:
    struct Waiting {
        Device* device;
        Precision precision;
        KernelModule kernels;
    };

    std::vector<Waiting> waiting_;
};

}  // namespace tecido

// The arguments are those of TECIDO_KERNEL and TECIDO_SUMMING_KERNEL. The type and the function are looked up
// in the namespace `kernel`; their template arguments either say `kernel::` or name a RunTimeType.

/// An expression, for a kernel that a constructor chooses.
#define TECIDO_ADD_KERNEL(name, Arguments, ...) \
    add<kernel::Arguments, kernel::__VA_ARGS__>("run_" #name, #Arguments, #__VA_ARGS__)
#define TECIDO_DECLARE_KERNEL(name, Arguments, ...) \
    Kernel<kernel::Arguments> name = TECIDO_ADD_KERNEL(name, Arguments, __VA_ARGS__)
#define TECIDO_DECLARE_SUMMING_KERNEL(name, Arguments, ...) \
    Kernel<kernel::Arguments> name =                        \
        add_summing<kernel::Arguments, kernel::__VA_ARGS__>("run_" #name, #Arguments, #__VA_ARGS__)
