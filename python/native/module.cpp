// The extension tecido._core, whose types are in _core.pyi. It is private to the package.

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "app/study_commands.hpp"
#include "base/job.hpp"
#include "base/version.hpp"
#include "calls.hpp"
#include "case/section.hpp"
#include "formats/vtk/vtk_results_reader.hpp"
#include "run/storage/output_folder.hpp"
#include "studies/fit/targets.hpp"

namespace tecido::python {

namespace {

namespace nb = nanobind;
namespace fs = std::filesystem;

/// Does work for a job, and meanwhile lets other Python threads run.
template <class Work>
auto within(Job& job, const Work& work) {
    const nb::gil_scoped_release unlocked;
    const Job::Scope scope(&job);
    return work();
}

/// A flat array that owns the values.
template <class Number>
nb::object to_numpy(std::vector<Number> values) {
    using Values = std::vector<Number>;
    auto* kept = new Values(std::move(values));
    const nb::capsule owner(kept, [](void* address) noexcept { delete static_cast<Values*>(address); });
    return nb::cast(nb::ndarray<nb::numpy, Number>(kept->data(), {kept->size()}, owner));
}

nb::tuple describe_mesh(const Mesh& mesh) {
    constexpr std::array names = {"line",    "triangle", "quadrilateral", "tetrahedron",
                                  "pyramid", "prism",    "hexahedron"};
    std::vector<double> coordinates_mm;
    for (const Point& point : mesh.points)
        coordinates_mm.insert(coordinates_mm.end(), point.begin(), point.end());
    std::map<Shape, std::vector<std::int64_t>> by_shape;
    for (int element = 0; element < mesh.elements(); ++element)
        std::ranges::copy(mesh.corners_of(element), std::back_inserter(by_shape[mesh.shapes[element]]));
    const nb::dict elements;
    for (auto& [shape, corners] : by_shape)
        elements[names.at(static_cast<std::size_t>(shape))] = to_numpy(std::move(corners));
    return nb::make_tuple(to_numpy(std::move(coordinates_mm)), elements);
}

nb::tuple describe_box(std::vector<std::int64_t> size, const Point& origin_mm, double spacing_mm) {
    return nb::make_tuple(std::move(size), std::vector(origin_mm.begin(), origin_mm.end()), spacing_mm);
}

nb::tuple describe_geometry(const Anatomy& anatomy) {
    if (anatomy.mesh) return describe_mesh(anatomy.surface ? *anatomy.surface : anatomy.mesh->mesh());
    const VoxelShape& box = anatomy.shape;
    return describe_box({box.voxels.begin(), box.voxels.begin() + box.dimension}, box.origin_mm,
                        box.spacing_mm);
}

/// Messages quote the user's files, which need not be UTF-8.
nb::str to_text(const std::string& bytes) {
    return nb::steal<nb::str>(PyUnicode_DecodeUTF8(bytes.c_str(), std::ssize(bytes), "replace"));
}

void translate_error(const std::exception_ptr& thrown, void* /*unused*/) {
    const auto raise = [](const char* type, const char* message) {
        PyErr_SetObject(nb::module_::import_("tecido._errors").attr(type).ptr(), to_text(message).ptr());
    };
    try {
        std::rethrow_exception(thrown);
    } catch (const nb::python_error&) {
        throw;
    } catch (const nb::builtin_exception&) {
        throw;
    } catch (const InputError& error) {
        raise("InputError", error.what());
    } catch (const std::bad_alloc&) {
        raise("RunError", "the machine ran out of memory. Use a coarser spacing or a smaller geometry.");
    } catch (const std::exception& error) {
        raise("RunError", error.what());
    }
}

void bind_jobs(nb::module_& module) {
    nb::class_<Job>(module, "Job")
        .def(nb::init<bool>(), nb::arg("keeps_state"))
        .def("ask_to_stop", &Job::ask_to_stop)
        .def("warnings", [](const Job& job) {
            nb::list messages;
            for (const std::string& message : job.warnings()) messages.append(to_text(message));
            return messages;
        });
}

void bind_cases(nb::module_& module) {
    nb::class_<CaseFile>(module, "Case").def("box_size", &box_size_of);
    module.def("load_case", &load_case_file);
    module.def("parse_case", &case_from_text);
    module.def("in_ms", [](const std::string& time) { return as_quantity(Setting::of(time), "ms"); });
    module.def("run", [](Job& job, const CaseFile& file, const fs::path& out, bool overwrite,
                         const std::optional<fs::path>& resume, const std::string& device, int threads,
                         const std::string& parts, bool show_progress) {
        const CommandOptions options{.out = out,
                                     .overwrite = overwrite,
                                     .device = device,
                                     .threads = threads,
                                     .resume = resume.value_or(""),
                                     .parts = parts};
        within(job, [&] { run_quietly(file, options, show_progress); });
    });
    module.def("sweep", [](Job& job, const CaseFile& file, const fs::path& out, bool overwrite,
                           const std::string& device, int threads) {
        within(job, [&] {
            sweep_quietly(file, {.out = out, .overwrite = overwrite, .device = device, .threads = threads});
        });
    });
}

std::vector<double> ask_for_errors(const nb::callable& errors_of, const Prediction& trial,
                                   const std::vector<std::string>& leads, const SampleTimes& times) {
    std::vector<double> times_ms(trial.ecg_mV.rows());
    for (int sample = 0; sample < std::ssize(times_ms); ++sample) times_ms[sample] = times.at(sample);
    std::vector<float> activation_ms = trial.activation_ms;
    std::ranges::replace_if(activation_ms, [](float time_ms) { return time_ms >= kernel::never; }, HUGE_VALF);
    const double* coordinates_mm = trial.nodes_mm->front().data();

    const nb::gil_scoped_acquire locked;
    const nb::dict ecg_mV;
    for (int lead = 0; lead < std::ssize(leads); ++lead)
        ecg_mV[to_text(leads[lead])] =
            to_numpy(std::vector(trial.ecg_mV.col(lead).begin(), trial.ecg_mV.col(lead).end()));
    const auto errors = nb::cast<nb::ndarray<const double, nb::c_contig, nb::device::cpu>>(errors_of(
        nb::make_tuple(to_numpy(std::move(times_ms)), ecg_mV,
                       to_numpy(std::vector(coordinates_mm, coordinates_mm + 3 * trial.nodes_mm->size())),
                       to_numpy(std::move(activation_ms)), to_numpy(trial.apd90s_ms))));
    return {errors.data(), errors.data() + errors.size()};
}

void bind_fits(nb::module_& module) {
    module.def("fit", [](Job& job, const CaseFile& file, const fs::path& out, bool overwrite,
                         const std::string& device, int threads, bool show_progress,
                         const std::optional<nb::callable>& errors_of) {
        OwnCost own_cost;
        if (errors_of) own_cost = std::bind_front(ask_for_errors, std::cref(*errors_of));
        const auto say = [&](const std::string& text) {
            if (show_progress) fmt::print(stderr, "{}", text);
        };
        within(job, [&] {
            fit_case(file, {.out = out, .overwrite = overwrite, .device = device, .threads = threads}, say,
                     own_cost);
        });
    });
}

void bind_results(nb::module_& module) {
    module.def("read_fields", [](Job& job, const fs::path& path) {
        ResultFile file = within(job, [&] { return ResultFile(path); });
        const nb::dict arrays;
        for (DataArray& array : file.arrays)
            arrays[to_text(array.name)] =
                to_numpy(std::vector<float>(array.values.begin(), array.values.end()));
        const VoxelValues& box = file.geometry.voxels;
        return nb::make_tuple(
            file.geometry.mesh.nodes() > 0
                ? describe_mesh(file.geometry.mesh)
                : describe_box({box.size.begin(), box.size.end()}, box.origin_mm, box.spacing_mm),
            arrays);
    });
    module.def("list_results", [](const fs::path& folder) {
        // Without a record, the folder is of format 1, and all in it is taken.
        std::vector<std::string> names;
        if (fs::exists(folder / record_name)) {
            for (const auto& entry : read_file_record(folder)) names.push_back(entry.first);
            return names;
        }
        for (const fs::path& file : fs::directory_iterator(folder)) names.push_back(file.filename());
        return names;
    });
    module.def("list_frames", [](const fs::path& series) {
        std::vector<std::pair<double, fs::path>> frames;
        for (const SeriesFrame& frame : read_vtk_series(series, {}))
            frames.emplace_back(frame.time, frame.file);
        return frames;
    });
}

nb::dict to_table(LiveTissue::Columns columns) {
    nb::dict table;
    for (auto& [name, values] : columns) table[to_text(name)] = to_numpy(std::move(values));
    return table;
}

void bind_simulations(nb::module_& module) {
    using Placed = PlacedSimulation;
    using Values = nb::ndarray<const double, nb::c_contig, nb::device::cpu>;
    nb::class_<Placed>(module, "Simulation")
        .def("__init__",
             [](Placed* self, Job& job, const CaseFile& file, const std::string& device, int threads) {
                 within(job, [&] { new (self) Placed(file, {.device = device, .threads = threads}); });
             })
        .def("copy",
             [](const Placed& self, Job& job) { return within(job, [&] { return new Placed(self); }); })
        .def("change",
             [](Placed& self, Job& job, const CaseFile& file) { within(job, [&] { self.change(file); }); })
        .def("stimulate",
             [](const Placed& self, Job& job, const std::string& where, const Values& mask,
                const std::string& current, double start_ms, double duration_ms, double period_ms,
                std::int64_t count) {
                 within(job, [&] {
                     self.stimulate(where, {mask.data(), mask.size()}, current,
                                    {start_ms, duration_ms, period_ms, count});
                 });
             })
        .def("is_tissue",
             [](const Placed& self) { return dynamic_cast<LiveTissue*>(self.run.get()) != nullptr; })
        .def("probes", [](const Placed& self) { return to_table(self.tissue().probe_traces()); })
        .def("ecg", [](const Placed& self) { return to_table(self.tissue().ecg()); })
        .def("beats",
             [](const Placed& self) {
                 nb::dict probes;
                 for (auto& [name, columns] : self.tissue().beats())
                     probes[to_text(name)] = to_table(std::move(columns));
                 return probes;
             })
        .def("time_ms", [](const Placed& self) { return self.run->simulation().time_ms(); })
        .def("end_ms", [](const Placed& self) { return self.run->end_ms(); })
        .def("step_ms", [](const Placed& self) { return self.run->simulation().step_ms(); })
        .def("state_names", [](const Placed& self) { return self.run->simulation().state_names(); })
        .def("geometry", [](const Placed& self) { return describe_geometry(self.run->anatomy()); })
        .def("advance_by",
             [](Placed& self, Job& job, double duration_ms) {
                 within(job, [&] { self.run->advance_by(duration_ms); });
             })
        .def("advance_steps",
             [](Placed& self, Job& job, std::int64_t count) {
                 within(job, [&] { self.run->advance_steps(count); });
             })
        .def("get",
             [](const Placed& self, Job& job, const std::string& name) {
                 return to_numpy(within(job, [&] { return self.run->get(name); }));
             })
        .def("set",
             [](Placed& self, Job& job, const std::string& name, const Values& values) {
                 within(job, [&] { self.run->set(name, {values.data(), values.size()}); });
             })
        .def("maps", [](const Placed& self, Job& job) {
            nb::dict maps;
            for (auto& [name, values] : within(job, [&] { return self.run->maps(); }))
                maps[to_text(name)] = to_numpy(std::move(values));
            return maps;
        });
}

}  // namespace

}  // namespace tecido::python

NB_MODULE(_core, module) {
    using namespace tecido::python;
    // Objects that are alive when the interpreter ends are no fault of the user's.
    nb::set_leak_warnings(false);
    nb::register_exception_translator(translate_error);
    module.attr("version") = std::string(tecido::version());
    bind_jobs(module);
    bind_cases(module);
    bind_fits(module);
    bind_results(module);
    bind_simulations(module);
}
