// Holds docs/keys.md to the code. The keys come from the readers themselves, which list those of a table
// whenever they refuse one.

#include <gtest/gtest.h>

#include <algorithm>
#include <regex>
#include <set>

#include "app/solve_case.hpp"
#include "base/files.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "studies/fit/fit_settings.hpp"
#include "studies/induction/induction_settings.hpp"
#include "studies/sweep/sweep.hpp"
#include "studies/trial/trial_plan.hpp"

namespace tecido {
namespace {

namespace fs = std::filesystem;

using Words = std::vector<std::string>;
using PhysicsByKey = std::map<std::string, std::set<std::string>>;

const fs::path repository = TECIDO_REPOSITORY;

Words words_of(std::string_view text, char separator) {
    Words words;
    for (const std::string_view word : split(text, separator)) words.emplace_back(trim(word));
    return words;
}

/// The pattern's first group, wherever it matches.
Words find_all(const std::string& text, const std::regex& pattern) {
    return {std::sregex_token_iterator(text.begin(), text.end(), pattern, 1), {}};
}

/// A valid case, which tells its keys when it is spoilt.
class Sample {
public:
    Sample(const std::string& text, fs::path file)
        : file_(std::move(file)), settings_(parse_settings(text, file_)) {
        EXPECT_EQ(refusal_of(settings_), "") << text;
    }

    /// The tables and the values, by their full paths. Whatever the user names is NAME.
    [[nodiscard]] std::set<std::string> keys() const {
        std::set<std::string> found;
        Words top = keys_of({});
        top.emplace_back("sweep");  // which is taken out before any physics sees it
        for (const char* study : {"fit", "induction", "trial"}) {
            if (settings_.members.contains(study)) top.emplace_back(study);
        }
        for (const std::string& key : top) descend({key}, top, found);
        return found;
    }

private:
    void descend(Words path, const Words& siblings, std::set<std::string>& found) const {
        found.insert(join(path, "."));
        Words keys = keys_of(path);
        if (keys.empty()) {
            path.emplace_back("NAME");
            keys = keys_of(path);
        }
        // A variable's name may have dots, so a drug's block would nest for ever.
        if (keys == siblings) return;
        path.emplace_back();
        for (const std::string& key : keys) {
            path.back() = key;
            descend(path, keys, found);
        }
    }

    /// None if there is no table at this path, or one that takes any name.
    [[nodiscard]] Words keys_of(const Words& path) const {
        Setting settings = settings_;
        Setting* table = &settings;
        for (const std::string& key : path) {
            table = &table->members[key];
            if (table->kind != Setting::Kind::table) *table = {};
        }
        table->members["nonsense"] = {.kind = Setting::Kind::number, .place = {"nonsense"}};
        const std::string refusal = refusal_of(std::move(settings));
        constexpr std::string_view lead = "The keys here are ";
        const std::size_t start = refusal.find(lead);
        if (!refusal.starts_with("nonsense") || start == std::string::npos) return {};
        return words_of(refusal.substr(0, refusal.rfind('.')).substr(start + lead.size()), ',');
    }

    [[nodiscard]] std::string refusal_of(Setting settings) const {
        try {
            CaseFile file = make_case_file(std::move(settings), file_);
            if (file.fit) static_cast<void>(FitSettings(file));
            if (file.induction) static_cast<void>(InductionSettings(file));
            if (file.trial) static_cast<void>(TrialPlan(file));
            static_cast<void>(Sweep(file, physics_of).read_inputs(file));
        } catch (const InputError& error) {
            return error.what();
        }
        return "";
    }

    fs::path file_;
    Setting settings_;
};

/// The files that the samples name.
void write_inputs(const fs::path& folder) {
    const fs::path seeds = repository / "tests/fuzz/seeds";
    fs::create_directory(folder / "run");
    for (const auto& [seed, name] : {std::pair{"vtu/text", "mesh.vtu"},
                                     {"alg/cubes", "cubes.alg"},
                                     {"nifti/cubes", "cubes.nii"},
                                     {"points/sheet", "points.csv"},
                                     {"maps-vti/image", "run/maps.vti"}})
        fs::copy_file(seeds / seed, folder / name);
    write_file_atomically(folder / "nodes.csv", "x\n0\n1\n");
    write_file_atomically(folder / "edges.csv", "from,to\n0,1\n");
    write_file_atomically(folder / "tree.vtk",
                          "# vtk DataFile Version 3.0\ntree\nASCII\nDATASET POLYDATA\n"
                          "POINTS 2 float\n1 1 1\n9 1 1\nLINES 1 3\n2 0 1\n");
    write_file_atomically(folder / "drugs.csv", "drug,cmax_nM,hERG_IC50\na,1,2\n");
    write_file_atomically(folder / "values.dat", "1\n2\n");
    write_file_atomically(folder / "set.vtx", "1\nintra\n0\n");
}

/// Each physics, with the rest of a case, on every kind of geometry and of data that it takes.
std::vector<std::pair<std::string, std::string>> sample_texts() {
    const std::string cells = "model.source = 'mitchell-schaeffer2003'\ntime.end = '20 ms'\n";
    const std::map<std::string, std::string> spatial = {
        {"monodomain", cells + "tissue.conductivity = '1 S/m'\n"},
        {"bidomain", cells + "tissue = {intracellular = '1 S/m', extracellular = '1 S/m'}\n"},
        {"eikonal", cells + "tissue.velocity = '1 m/s'\n"},
        {"reaction-eikonal", cells + "tissue.velocity = '1 m/s'\n"},
        {"reaction-diffusion", cells},
        {"potential", ""}};
    const std::string cable = "geometry = {size = ['2 mm'], spacing = '1 mm'}\n";
    const std::string block_with_surfaces =
        "geometry = {size = ['3 mm', '3 mm', '3 mm'], spacing = '1 mm'}\n"
        "ventricles = {endocardium.where = 'x < 0.1 [mm]', epicardium.where = 'x > 2.9 [mm]', "
        "base.where = 'z > 2.9 [mm]', apex = ['1 mm', '1 mm', '0 mm']}";
    const std::string network = cells + "network = {conductance = '1 nS', cell_capacitance = '1 pF'}\n";
    std::vector<std::pair<std::string, std::string>> texts = {
        {"cell", "model.source = 'mitchell-schaeffer2003'"},
        {"cell", cells + "population = {size = 2, scale.tau_in.uniform = [1, 2]}"},
        {"cell", "model.source = 'ohara-rudy2011-endo'\ntrial.drugs = 'drugs.csv'"},
        {"monodomain", spatial.at("monodomain") + cable + "induction.sites.NAME = ['1 mm']"},
        {"bidomain", spatial.at("bidomain") + cable + "induction.sites.NAME = ['1 mm']"},
        {"monodomain", network + "geometry = {type = 'icosphere', subdivisions = 0, radius = '1 mm'}"},
        {"monodomain",
         network + "geometry = {type = 'network', nodes = 'nodes.csv', edges = 'edges.csv', unit = 'mm'}"},
        {"monodomain", cells + "geometry = {type = 'myocytes', size = ['160 um', '80 um']}"},
        {"reaction-diffusion",
         cells + cable + "boundary.NAME = {where = 'x < 1 [um]', species.NAME.value = 1}"},
        {"potential", cable + "material.conductivity = '1 S/m'"},
        {"potential", "geometry = {type = 'cloud', size = ['4 mm', '4 mm'], spacing = '1 mm'}"},
        {"potential", "geometry = {type = 'cloud', file = 'points.csv', unit = 'mm'}"}};
    for (const std::string physics : {"monodomain", "bidomain", "eikonal", "reaction-eikonal"})
        texts.emplace_back(physics, spatial.at(physics) +
                                        "geometry = {size = ['12 mm', '12 mm', '12 mm'], spacing = '1 "
                                        "mm'}\npurkinje.NAME.file = 'tree.vtk'");
    for (const std::string physics : {"monodomain", "eikonal", "reaction-eikonal"}) {
        for (const char* fit :
             {"fit.vary.NAME = {from = 1, to = 2}", "fit.field.NAME = {from = 1, to = 2, terms = [1]}"})
            texts.emplace_back(physics, spatial.at(physics) + cable + fit);
    }
    for (const auto& [physics, rest] : spatial) {
        for (const std::string& space :
             Words{cable + "data.NAME.file = 'values.dat'", cable + "data.NAME.file = 'set.vtx'",
                   cable + "data.NAME.run = 'run'",
                   "geometry = {file = 'mesh.vtu', unit = 'mm'}\ndata.NAME.file = 'mesh.vtu'",
                   "geometry.file = 'cubes.alg'", "geometry.file = 'cubes.nii'",
                   "geometry = {type = 'atrium', subdivisions = 3}"})
            texts.emplace_back(physics, rest + space);
        if (physics != "potential") texts.emplace_back(physics, rest + block_with_surfaces);
    }
    return texts;
}

PhysicsByKey keys_in_code() {
    const TemporaryFolder folder;
    write_inputs(folder.path());
    ::testing::internal::CaptureStderr();
    PhysicsByKey found;
    for (const auto& [physics, rest] : sample_texts()) {
        const Sample sample(
            fmt::format("physics = '{}'\nsweep.vary.NAME = {{from = 1, to = 2, count = 2}}\n{}", physics,
                        rest),
            folder.path() / "sample.toml");
        for (const std::string& key : sample.keys()) found[key].insert(physics);
    }
    ::testing::internal::GetCapturedStderr();
    take_warnings();
    // A table is in the index through its keys.
    for (const auto& entry : PhysicsByKey(found)) {
        for (std::string key = entry.first; key.find('.') != std::string::npos;)
            found.erase(key.erase(key.rfind('.')));
    }
    return found;
}

/// A page of Markdown, as GitHub shows it.
class Page {
public:
    explicit Page(const fs::path& path) {
        const std::string text = read_text_file(path);
        bool is_fenced = false;
        for (const std::string_view line : split(text, '\n')) {
            if (line.starts_with("```")) is_fenced = !is_fenced;
            if (is_fenced) continue;
            if (line.starts_with('#')) anchors_.emplace(anchor_of(line), lines_.size());
            lines_.emplace_back(line);
        }
    }

    [[nodiscard]] const Words& lines() const { return lines_; }
    [[nodiscard]] bool has(const std::string& anchor) const {
        return anchor.empty() || anchors_.contains(anchor);
    }

    /// The words that are set as code, from a heading to the next of any level, or else on the whole page.
    [[nodiscard]] std::set<std::string> code_words(const std::string& anchor) const {
        static const std::regex code("`([^`]+)`");
        static const std::regex word("(\\w+)");
        std::set<std::string> words;
        const std::size_t first = anchor.empty() ? 0 : anchors_.at(anchor);
        for (std::size_t at = first; at < lines_.size(); ++at) {
            if (!anchor.empty() && at > first && lines_[at].starts_with('#')) break;
            for (const std::string& each : find_all(join(find_all(lines_[at], code)), word))
                words.insert(each);
        }
        return words;
    }

private:
    static std::string anchor_of(std::string_view heading) {
        std::string anchor = lower_case(trim(heading.substr(heading.find_first_not_of('#'))));
        std::ranges::replace(anchor, ' ', '-');
        std::erase_if(anchor, [](unsigned char letter) {
            return std::isalnum(letter) == 0 && letter != '-' && letter != '_';
        });
        return anchor;
    }

    Words lines_;
    std::map<std::string, std::size_t> anchors_;
};

struct Link {
    fs::path file;
    std::string anchor;
};

/// Those that stay in the repository.
std::vector<Link> links_in(const std::string& line, const fs::path& page) {
    static const std::regex target(R"(\]\(([^) ]+)\))");
    std::vector<Link> links;
    for (const std::string& each : find_all(line, target)) {
        if (each.find("://") != std::string::npos) continue;
        const std::size_t sign = each.find('#');
        links.push_back({sign == 0 ? page : page.parent_path() / each.substr(0, sign),
                         sign == std::string::npos ? "" : each.substr(sign + 1)});
    }
    return links;
}

struct IndexRow {
    Words keys;  ///< spelt as by Sample, so without a last name of the user's
    std::set<std::string> physics;
    std::vector<Link> links;
};

std::vector<IndexRow> read_index() {
    const std::map<std::string, Words> groups = {
        {"all",
         {"monodomain", "bidomain", "eikonal", "reaction-eikonal", "reaction-diffusion", "potential",
          "cell"}},
        {"cardiac", {"monodomain", "bidomain", "eikonal", "reaction-eikonal"}},
        {"eikonals", {"eikonal", "reaction-eikonal"}},
        {"species", {"reaction-diffusion"}}};
    const std::regex code("`([^`]+)`");
    const std::regex name(R"(\.[A-Z]+)");
    const fs::path path = repository / "docs/keys.md";
    const Page page(path);
    std::vector<IndexRow> rows;
    for (const std::string& line : page.lines()) {
        if (!line.starts_with("| `")) continue;
        const Words cells = words_of(std::string_view(line).substr(1), '|');
        IndexRow& row = rows.emplace_back(IndexRow{.links = links_in(line, path)});
        for (const std::string& key : find_all(cells.at(0), code)) {
            std::string& spelt = row.keys.emplace_back(std::regex_replace(key, name, ".NAME"));
            if (spelt.ends_with(".NAME")) spelt.erase(spelt.rfind('.'));
        }
        for (const std::string& word : words_of(cells.at(1), ',')) {
            const Words meant = groups.contains(word) ? groups.at(word) : Words{word};
            row.physics.insert(meant.begin(), meant.end());
        }
    }
    return rows;
}

TEST(KeyReference, HasTheKeysOfTheCodeAndNoOthersEachWithItsPhysics) {
    PhysicsByKey indexed;
    for (const IndexRow& row : read_index()) {
        for (const std::string& key : row.keys) indexed[key].insert(row.physics.begin(), row.physics.end());
    }
    const PhysicsByKey in_code = keys_in_code();
    for (const auto& entry : indexed)
        EXPECT_TRUE(in_code.contains(entry.first))
            << "docs/keys.md has " << entry.first << ", which no case takes";
    for (auto [key, physics] : in_code) {
        // A region and a tree know it only to say that it belongs to the whole.
        if (key.ends_with(".model.electroporation")) continue;
        if (!indexed.contains(key)) {
            ADD_FAILURE() << "docs/keys.md lacks " << key;
            continue;
        }
        // These readers know a key only so that they can say why they refuse it.
        if (indexed[key] == std::set<std::string>{"bidomain"})
            std::erase_if(physics,
                          [](const auto& each) { return each == "monodomain" || each.ends_with("eikonal"); });
        if (key == "stimulus.NAME.waveform")
            std::erase_if(physics, [](const auto& each) { return each.ends_with("eikonal"); });
        if (key.starts_with("sweep.branch_"))
            std::erase_if(physics, [](const auto& each) { return each == "cell" || each == "potential"; });
        EXPECT_EQ(indexed[key], physics) << key;
    }
}

TEST(KeyReference, LeadsToSectionsThatNameEachKey) {
    const std::vector<IndexRow> rows = read_index();
    ASSERT_FALSE(rows.empty());
    for (const IndexRow& row : rows) {
        ASSERT_FALSE(row.links.empty()) << join(row.keys);
        const Link& link = row.links.back();
        const Page page(link.file);
        ASSERT_TRUE(page.has(link.anchor)) << link.file << " has no #" << link.anchor;
        const std::set<std::string> words = page.code_words(link.anchor);
        for (const std::string& key : row.keys)
            EXPECT_TRUE(words.contains(words_of(key, '.').back()))
                << key << " is not in " << link.file << " #" << link.anchor;
    }
}

TEST(Manual, AllLinksAndAnchorsResolve) {
    std::vector<fs::path> paths = {repository / "README.md"};
    for (const fs::path& path : fs::directory_iterator(repository / "docs")) {
        if (path.extension() == ".md") paths.push_back(path);
    }
    int followed = 0;
    for (const fs::path& path : paths) {
        for (const Link& link : links_in(join(Page(path).lines(), "\n"), path)) {
            EXPECT_TRUE(fs::exists(link.file) && (link.anchor.empty() || Page(link.file).has(link.anchor)))
                << path << " links to " << link.file << " #" << link.anchor;
            ++followed;
        }
    }
    EXPECT_GT(followed, std::ssize(paths));
}

}  // namespace
}  // namespace tecido
