#include "base/text.hpp"
#include "case/anatomy/anatomy_fields.hpp"
#include "discretize/ventricles/ventricle_fields.hpp"
#include "formats/tables/csv_writer.hpp"
#include "render/pictures/bullseye.hpp"
#include "run/observers/observers.hpp"

namespace tecido {

namespace {

constexpr std::array aha_names = {"basal anterior",
                                  "basal anteroseptal",
                                  "basal inferoseptal",
                                  "basal inferior",
                                  "basal inferolateral",
                                  "basal anterolateral",
                                  "mid anterior",
                                  "mid anteroseptal",
                                  "mid inferoseptal",
                                  "mid inferior",
                                  "mid inferolateral",
                                  "mid anterolateral",
                                  "apical anterior",
                                  "apical septal",
                                  "apical inferior",
                                  "apical lateral",
                                  "apex"};

class Bullseyes final : public Observer {
public:
    Bullseyes(const PreparedCase& prepared, const SpatialCase& settings)
        : prepared_(prepared), settings_(settings), maps_(settings.output.bullseyes) {}

    void declare(ResultNames& names, const SavedRun* /*saved*/) const override {
        names.add_if(!maps_.empty(), table_name);
        for (const Named& map : maps_) names.files.insert(picture_name(map));
    }

    void finish(Run& run) override {
        if (maps_.empty() || run.maps.empty()) return;
        ventricles().need_septum();
        place_nodes();
        const double length_mm =
            length_of(difference(ventricles().axes().base_mm, ventricles().axes().apex_mm));
        const Bullseye bullseye(places_, std::max(0.025, 2 * prepared_.geometry().spacing_mm() / length_mm));
        std::vector<std::vector<double>> rows(aha_names.size());
        for (const Named& map : maps_) {
            // Some maps, such as that of alternans, exist only if there was something to measure.
            const auto found = std::ranges::find(run.maps, map.name, &SlotField::name);
            const std::vector<float> none(found == run.maps.end() ? segments_.size() : 0, NAN);
            const std::vector<float>& values = found == run.maps.end() ? none : found->values;
            const std::vector<double> means = segment_means(values);
            for (std::size_t segment = 0; segment < rows.size(); ++segment)
                rows[segment].push_back(means[segment]);
            draw(run, bullseye, map, values, means);
        }
        std::vector<std::string> header = {"segment", "name", "nodes"};
        std::ranges::copy(names_of(maps_), std::back_inserter(header));
        CsvWriter table(run.folder().claim(table_name), header, true);
        for (int segment = 1; const char* name : aha_names) {
            table.append_labelled(
                {std::to_string(segment), name, std::to_string(std::ranges::count(segments_, segment))},
                rows[segment - 1]);
            ++segment;
        }
        table.flush();
    }

private:
    static constexpr const char* table_name = "aha.csv";

    static std::string picture_name(const Named& map) {
        return fmt::format("bullseye_{}.png", name_in_expressions(map.name));
    }
    [[nodiscard]] const VentricleFields& ventricles() const { return *settings_.anatomy.ventricles; }

    void place_nodes() {
        constexpr std::int64_t most_drawn_nodes = 150'000;
        const Geometry& geometry = prepared_.geometry();
        segments_.resize(geometry.numbering().owned);
        geometry.for_each_batch([&](const SiteBatch& batch) {
            for (auto slot = batch.slots.begin(); const Site& site : batch.sites)
                segments_[*slot++] =
                    static_cast<std::int8_t>(ventricles().coordinate_at(&Ventricles::aha, site, 0));
        });
        for (Slot slot = 0; slot < std::ssize(segments_);
             slot += static_cast<Slot>(geometry.nodes() / most_drawn_nodes | 1)) {
            if (segments_[slot] == 0) continue;
            drawn_.push_back(slot);
            places_.push_back(Bullseye::place_of(
                ventricles().coordinate_at(&Ventricles::wall_apicobasal, geometry.site(slot)),
                ventricles().coordinate_at(&Ventricles::rotational, geometry.site(slot))));
        }
    }

    [[nodiscard]] std::vector<double> segment_means(std::span<const float> values) const {
        std::vector<double> means(aha_names.size());
        std::vector<double> counts(aha_names.size());
        std::vector<double> gaps(aha_names.size());
        for (std::size_t slot = 0; slot < segments_.size(); ++slot) {
            if (segments_[slot] == 0) continue;
            const bool is_gap = std::isnan(values[slot]);
            ++(is_gap ? gaps : counts)[segments_[slot] - 1];
            if (!is_gap) means[segments_[slot] - 1] += values[slot];
        }
        for (std::size_t at = 0; at < means.size(); ++at)
            means[at] = counts[at] >= gaps[at] ? means[at] / counts[at] : NAN;
        return means;
    }

    void draw(Run& run, const Bullseye& bullseye, const Named& map, std::span<const float> values,
              std::span<const double> means) const {
        const auto style = std::ranges::find(prepared_.maps, map.name, &MapStyle::name);
        const bool has_labels = style != prepared_.maps.end() && !style->labels.value_label.empty();
        MapPicture picture = has_labels ? style->labels : MapPicture{map.name, map.name, "no value"};
        picture.title = fmt::format("{}: {}", settings_.name, picture.title);
        picture.missing_label = "scar, or " + picture.missing_label;
        picture.contours = false;
        picture.colours = settings_.output.colours;
        std::vector<float> shown(drawn_.size());
        std::ranges::transform(drawn_, shown.begin(), [&](Slot slot) { return values[slot]; });
        picture.panels = {bullseye.panel(shown, means)};
        write_map_picture(run.folder().claim(picture_name(map)), picture);
    }

    const PreparedCase& prepared_;
    const SpatialCase& settings_;
    const std::vector<Named>& maps_;
    std::vector<std::int8_t> segments_;  ///< by slot; 0 outside the left ventricle
    std::vector<Slot> drawn_;
    std::vector<Point> places_;  ///< of those
};

}  // namespace

void PreparedCase::check_map_names() const {
    const OutputSettings& wanted = source().output;
    std::vector<std::string> names;
    for (const MapStyle& map : maps) {
        if (map.kind != MapStyle::Kind::recorded) names.push_back(map.name);
    }
    for (const auto& extra : wanted.extra_maps) names.push_back(extra.first);
    for (const Named& map : wanted.bullseyes) {
        if (std::ranges::count(names, map.name) == 0)
            throw InputError(map.place, "there is no map \"{}\". The maps are {}.", map.name, join(names));
    }
}

std::shared_ptr<Observer> write_bullseyes(const PreparedCase& prepared, const SpatialCase& settings) {
    return std::make_shared<Bullseyes>(prepared, settings);
}

}  // namespace tecido
