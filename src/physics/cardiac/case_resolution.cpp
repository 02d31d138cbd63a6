#include "physics/cardiac/cardiac_case.hpp"

namespace tecido {

ResolutionSettings read_resolution(const Key& resolution, const CardiacCase& source) {
    const auto choice_of = [](const Setting& setting) {
        return static_cast<Resolution>(
            as_choice(setting, {resolution_names.begin(), resolution_names.end()}));
    };
    // Their nodes are cells, whose discreteness is the point. So any choice leaves them as they are.
    if (!source.anatomy.is_continuum()) {
        if (resolution) choice_of(*resolution);
        return {};
    }
    // Its waves have their true velocities on any grid.
    if (source.is_timed) {
        if (resolution) choice_of(*resolution);
        return {Resolution::automatic};
    }
    const EarlierChoices earlier = earlier_choices(source);
    ResolutionSettings settings{.factor = earlier.factor};
    const bool is_of_fourth_order = source.diffusion.fourth_order.has_value();
    settings.kind =
        choice_of(resolution.get(is_of_fourth_order ? "grid" : earlier.resolution.value_or("auto")));
    if (is_of_fourth_order && settings.kind != Resolution::grid)
        throw InputError(
            resolution->place,
            "the fourth-order stencil is a scheme for the given grid. Remove this key, or method.stencil.");
    if (settings.kind == Resolution::grid && settings.factor > 1)
        throw InputError(
            resolution->place,
            "the checkpoint is of a grid {} times as fine. Restore this key, or run the case from its start.",
            *settings.factor);
    return settings;
}

}  // namespace tecido
