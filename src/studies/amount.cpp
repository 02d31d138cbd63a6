#include "studies/amount.hpp"

#include "base/text.hpp"
#include "base/units.hpp"

namespace tecido {

std::string Amount::unit() const {
    const std::string_view text = trim(ending);
    return std::string(text.starts_with('[') && text.ends_with(']') ? text.substr(1, text.size() - 2) : text);
}

double Amount::in_unit_of(const Amount& other, const Place& place) const {
    if (unit() == other.unit()) return value;
    return parse_quantity_in(fmt::format("{} {}", value, unit()), other.unit().empty() ? "1" : other.unit(),
                             place);
}

std::optional<Amount> amount_of(const Setting& setting) {
    if (setting.kind == Setting::Kind::number) return Amount{setting.number};
    std::string_view rest = trim(setting.text);
    const std::optional<double> value = take_number(rest);
    if (!value) return std::nullopt;
    Amount amount{*value, std::string(rest)};
    try {
        if (!amount.unit().empty()) parse_unit(amount.unit(), setting.place);
    } catch (const InputError&) {
        return std::nullopt;  // an expression or a name that starts with a digit
    }
    return amount;
}

}  // namespace tecido
