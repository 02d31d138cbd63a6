#include "base/units.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>

#include "base/text.hpp"
#include "base/typed_text.hpp"

namespace tecido {

namespace {

struct NamedUnit {
    std::string_view names;  ///< spellings, separated by blanks
    Unit unit;
    bool takes_prefix = true;
};

constexpr double day_s = 86400;
constexpr double highest_power = 1000;
constexpr int deepest_parentheses = 8;

// clang-format off
constexpr std::array named_units = std::to_array<NamedUnit>({
    //                                 m  kg   s   A   K mol  cd
    {"m metre meter",               {{ 1}}},
    {"g gram",                      {{ 0,  1}, 1e-3}},
    {"s second sec",                {{ 0,  0,  1}}},
    {"A ampere Ampere",             {{ 0,  0,  0,  1}}},
    {"K kelvin Kelvin",             {{ 0,  0,  0,  0,  1}}},
    {"mol mole",                    {{ 0,  0,  0,  0,  0,  1}}},
    {"cd candela lm lumen",         {{ 0,  0,  0,  0,  0,  0,  1}}},
    {"lx lux",                      {{-2,  0,  0,  0,  0,  0,  1}}},
    {"Hz hertz Hertz",              {{ 0,  0, -1}}},
    {"Bq becquerel Becquerel",      {{ 0,  0, -1}}},
    {"N newton Newton",             {{ 1,  1, -2}}},
    {"Pa pascal Pascal",            {{-1,  1, -2}}},
    {"J joule Joule",               {{ 2,  1, -2}}},
    {"W watt Watt",                 {{ 2,  1, -3}}},
    {"C coulomb Coulomb",           {{ 0,  0,  1,  1}}},
    {"V volt Volt",                 {{ 2,  1, -3, -1}}},
    {"F farad Farad",               {{-2, -1,  4,  2}}},
    {"ohm Ohm \u03A9 \u2126",       {{ 2,  1, -3, -2}}},
    {"S siemens Siemens",           {{-2, -1,  3,  2}}},
    {"Wb weber Weber",              {{ 2,  1, -2, -1}}},
    {"T tesla Tesla",               {{ 0,  1, -2, -1}}},
    {"H henry Henry",               {{ 2,  1, -2, -2}}},
    {"Gy gray Gray",                {{ 2,  0, -2}}},
    {"Sv sievert Sievert",          {{ 2,  0, -2}}},
    {"kat katal",                   {{ 0,  0, -1,  0,  0,  1}}},
    {"L l litre liter",             {{ 3}, 1e-3}},
    {"M molar",                     {{-3,  0,  0,  0,  0,  1}, 1e3}},
    {"Da dalton",                   {{ 0,  1}, 1.66053886e-27}},
    {"bar",                         {{-1,  1, -2}, 1e5}},
    {"atm",                         {{-1,  1, -2}, 101325}, false},
    {"torr mmHg",                   {{-1,  1, -2}, 101325.0 / 760}, false},
    {"cc",                          {{ 3}, 1e-6}, false},
    {"angstrom",                    {{ 1}, 1e-10}, false},
    {"micron",                      {{ 1}, 1e-6}, false},
    {"min minute minutes",          {{ 0,  0,  1}, 60}, false},
    {"h hr hour hours",             {{ 0,  0,  1}, 3600}, false},
    {"day days",                    {{ 0,  0,  1}, day_s}, false},
    {"week weeks wk",               {{ 0,  0,  1}, 7 * day_s}, false},
    {"year years yr",               {{ 0,  0,  1}, 365.25 * day_s}, false},
    {"celsius degC \u00B0C \u2103", {{ 0,  0,  0,  0,  1}, 1, 273.15}, false},
    {"dimensionless rad radian sr steradian", {}, false},
    {"deg degree degrees \u00B0",   {{}, 0.017453292519943295}, false},
    {"% percent",                   {{}, 0.01}, false},
});

struct Prefix {
    std::string_view symbol;
    std::string_view name;
    int power;
};

constexpr std::array prefixes = std::to_array<Prefix>({
    {"y", "yocto", -24}, {"z", "zepto", -21}, {"a", "atto", -18}, {"f", "femto", -15}, {"p", "pico", -12},
    {"n", "nano", -9}, {"u", "micro", -6}, {"\u00B5", "micro", -6}, {"\u03BC", "micro", -6},
    {"m", "milli", -3}, {"c", "centi", -2}, {"d", "deci", -1}, {"da", "deca", 1}, {"da", "deka", 1},
    {"h", "hecto", 2}, {"k", "kilo", 3}, {"M", "mega", 6}, {"G", "giga", 9}, {"T", "tera", 12},
    {"P", "peta", 15}, {"E", "exa", 18}, {"Z", "zetta", 21}, {"Y", "yotta", 24},
});
// clang-format on

const NamedUnit* find_plain(std::string_view name) {
    for (const NamedUnit& entry : named_units) {
        for (const std::string_view spelling : split(entry.names, ' ')) {
            if (spelling == name) return &entry;
        }
    }
    return nullptr;
}

/// Rewrites cm², m⁻¹ and m**2 with ^, so that the digits of 10² cannot run together.
std::string plain_powers(std::string_view text) {
    constexpr std::string_view lowered = "0123456789-+";
    constexpr std::array raised =
        std::to_array<std::string_view>({"\u2070", "\u00B9", "\u00B2", "\u00B3", "\u2074", "\u2075", "\u2076",
                                         "\u2077", "\u2078", "\u2079", "\u207B", "\u207A"});
    std::string plain;
    for (bool was_raised = false; !text.empty();) {
        const auto* sign =
            std::ranges::find_if(raised, [&](std::string_view each) { return text.starts_with(each); });
        const bool is_raised = sign != raised.end();
        if (is_raised && !was_raised && !plain.ends_with('^')) plain += '^';
        if (!is_raised && was_raised && std::isdigit(static_cast<unsigned char>(text.front())) != 0)
            plain += ' ';
        const bool is_stars = text.starts_with("**");
        plain += is_raised ? lowered[sign - raised.begin()] : is_stars ? '^' : text.front();
        text.remove_prefix(is_raised ? sign->size() : is_stars ? 2 : 1);
        was_raised = is_raised;
    }
    return plain;
}

/// Whether what follows a number belongs to it rather than to its unit, as in 1 000, 10^3, 2*10^3 or 1.5(2).
bool continues_number(std::string_view rest) {
    if (rest.starts_with('^') || rest.starts_with("*10")) return true;
    if (rest.starts_with('(')) return parse_number(rest.substr(1, rest.find(')') - 1)).has_value();
    // A lone 1 starts a unit such as 1/cm.
    const std::string_view digits = rest.substr(0, rest.find_first_not_of("0123456789.'"));
    return !digits.empty() && digits != "1";
}

class UnitParser {
public:
    UnitParser(std::string_view text, const Place& place)
        : text_(plain_powers(plain_signs(text))), rest_(text_), place_(place) {}

    Unit parse() {
        const Unit unit = product(0);
        const auto is_moderate = [](double exponent) { return std::abs(exponent) <= highest_power; };
        if (!trim(rest_).empty() || !std::isnormal(unit.scale) || unit.scale < 0 ||
            !std::ranges::all_of(unit.exponents, is_moderate))
            refuse();
        return unit;
    }

private:
    [[noreturn]] void refuse() const {
        throw InputError(place_, "cannot read the unit \"{}\". Write it like \"uA/cm^2\" or \"1/mM/ms\".",
                         trim(text_));
    }

    char peek() {
        rest_ = trim(rest_);
        return rest_.empty() ? '\0' : rest_.front();
    }

    bool accept(char sign) {
        if (peek() != sign) return false;
        rest_.remove_prefix(1);
        return true;
    }

    /// The point of "S.m-1".
    bool accept_point() { return peek() == '.' && rest_.size() > 1 && is_letter(rest_[1]) && accept('.'); }

    static bool is_letter(char letter) {
        const auto code = static_cast<unsigned char>(letter);
        return std::isalpha(code) != 0 || code >= 0x80 || letter == '%' || letter == '_';
    }

    Unit product(int depth) {
        if (depth > deepest_parentheses) refuse();
        Unit result = peek() == '/' ? Unit{} : factor(depth);
        // "J/mol K" is ambiguous, so a blank multiplies only ahead of any slash.
        for (bool divided = false;;) {
            if (accept('/')) {
                result = result / factor(depth);
                divided = true;
            } else if (accept('*') || (!divided && accept_point()) || peek() == '(' ||
                       (is_letter(peek()) && !divided)) {
                result = result * factor(depth);
            } else {
                return result;
            }
        }
    }

    Unit factor(int depth) {
        Unit unit;
        if (accept('(')) {
            unit = product(depth + 1);
            if (!accept(')')) refuse();
        } else if (is_letter(peek())) {
            unit = name();
            if (const std::optional<double> exponent = take_number(rest_)) return unit.power(*exponent);
        } else {
            unit.scale = number();
            if (depth == 0 && unit.scale != 1) refuse();
        }
        return accept('^') ? unit.power(written_power()) : unit;
    }

    double written_power() {
        const bool is_enclosed = accept('(');
        const double power = number();
        if (is_enclosed && !accept(')')) refuse();
        return power;
    }

    double number() {
        peek();
        const std::optional<double> value = take_number(rest_);
        if (!value) refuse();
        return *value;
    }

    Unit name() {
        std::size_t length = 0;
        while (length < rest_.size() && is_letter(rest_[length])) ++length;
        const std::string_view word = rest_.substr(0, length);
        rest_.remove_prefix(length);
        if (const std::optional<Unit> unit = find_unit(word)) return *unit;
        if (!is_utf8(word))
            throw InputError(place_, "the unit \"{}\" is not UTF-8 text. Save the file as UTF-8.", word);
        throw InputError(place_, "\"{}\" is no known unit. Use SI symbols, such as mm, ms, mV, uF or mS.",
                         word);
    }

    std::string text_;
    std::string_view rest_;
    const Place& place_;
};

}  // namespace

bool Unit::converts_to(const Unit& other) const {
    for (std::size_t base = 0; base < exponents.size(); ++base) {
        if (!(std::abs(exponents[base] - other.exponents[base]) < 1e-6)) return false;
    }
    return true;
}

Unit Unit::power(double exponent) const {
    Unit result{exponents, std::pow(scale, exponent)};
    for (double& each : result.exponents) each *= exponent;
    return result;
}

Unit operator*(const Unit& left, const Unit& right) {
    Unit result{left.exponents, left.scale * right.scale};
    for (std::size_t base = 0; base < result.exponents.size(); ++base) {
        result.exponents[base] += right.exponents[base];
    }
    return result;
}

Unit operator/(const Unit& left, const Unit& right) { return left * right.power(-1); }

double conversion_factor(const Unit& from, const Unit& to) {
    const double factor = from.scale / to.scale;
    const double decade = std::pow(10.0, std::round(std::log10(factor)));
    return std::abs(factor / decade - 1) < 1e-13 ? decade : factor;
}

double convert(double value, const Unit& from, const Unit& to) {
    const double factor = conversion_factor(from, to);
    // Dividing by 1000 gives the nearest double where multiplying by 0.001 may not.
    const double scaled = factor < 1 ? value / conversion_factor(to, from) : value * factor;
    return scaled + (from.offset - to.offset) / to.scale;
}

std::optional<Unit> find_unit(std::string_view name) {
    if (const NamedUnit* plain = find_plain(name)) return plain->unit;
    for (const Prefix& prefix : prefixes) {
        for (const std::string_view start : {prefix.symbol, prefix.name}) {
            const NamedUnit* base = name.starts_with(start) ? find_plain(name.substr(start.size())) : nullptr;
            if (base != nullptr && base->takes_prefix) return base->unit.scaled(std::pow(10.0, prefix.power));
        }
    }
    return std::nullopt;
}

std::optional<int> find_prefix(std::string_view name) {
    for (const Prefix& prefix : prefixes) {
        if (prefix.name == name) return prefix.power;
    }
    return std::nullopt;
}

Unit parse_unit(std::string_view text, const Place& place) { return UnitParser(text, place).parse(); }

std::string format_unit(const Unit& unit) {
    static const auto usual = [] {
        std::vector<std::pair<std::string_view, Unit>> units;
        for (const std::string_view name :
             split("1 ms s day mV V mM uM nM M A/F mA/F pA nA uA A uA/cm^2 uA/cm^3 1/ms 1/s 1/day mS/uF S/F "
                   "mS/cm^2 nS uS mS S pF nF uF F uF/cm^2 mM/ms uM/ms mM/s 1/mV 1/V 1/mM 1/mM/ms 1/uM/ms "
                   "1/mM/s 1/mV/ms K um mm cm m um^2 cm^2 um^3 nL uL mL L C/mol C/mmol J/mol/K mJ/mol/K S/m "
                   "1/mm 1/cm cm/s cm/ms mm^2/ms ohm F/m A/m^2 A/m^3 C/m^2 C/m^3 A/m C/m C",
                   ' ')) {
            units.emplace_back(name, parse_unit(name));
        }
        return units;
    }();
    for (const auto& [name, known] : usual) {
        if (unit.converts_to(known) && conversion_factor(unit, known) == 1) {
            return std::string(unit.offset == 273.15 ? "celsius" : name);
        }
    }
    for (const auto& [name, known] : usual) {
        if (unit.converts_to(known)) return fmt::format("{} ({:.12g})", name, conversion_factor(unit, known));
    }
    constexpr std::array bases{"m", "kg", "s", "A", "K", "mol", "cd"};
    std::vector<std::string> factors;
    for (std::size_t base = 0; base < bases.size(); ++base) {
        const double exponent = unit.exponents[base];
        if (exponent == 0) continue;
        factors.push_back(exponent == 1 ? bases[base] : fmt::format("{}^{}", bases[base], exponent));
    }
    const double scale = conversion_factor(unit, {});
    return join(factors, "*") + (scale == 1 ? "" : fmt::format(" ({:.12g})", scale));
}

std::string describe_dimension(const Unit& unit) {
    constexpr std::array kinds = std::to_array<std::pair<const char*, const char*>>({
        {"1", "dimensionless"},
        {"m", "a length"},
        {"m^2", "an area"},
        {"m^3", "a volume"},
        {"1/m", "an inverse length"},
        {"s", "a time"},
        {"1/s", "a rate"},
        {"V", "a voltage"},
        {"A", "a current"},
        {"A/F", "a current per capacitance"},
        {"A/m^2", "a current per area"},
        {"A/m^3", "a current per volume"},
        {"S", "a conductance"},
        {"S/m", "a conductivity"},
        {"S/m^2", "a conductance per area"},
        {"F", "a capacitance"},
        {"F/m^2", "a capacitance per area"},
        {"m^2/s", "a diffusivity"},
        {"M", "a concentration"},
        {"K", "a temperature"},
    });
    for (const auto& [name, kind] : kinds) {
        if (unit.converts_to(parse_unit(name))) return kind;
    }
    return "in " + format_unit({unit.exponents});
}

Quantity parse_quantity(std::string_view text, const Place& place) {
    const std::string plain = plain_powers(plain_signs(text));
    std::string_view rest = trim(plain);
    const std::optional<double> value = take_number(rest);
    if (!value) {
        throw InputError(place, "\"{}\" does not start with a finite number. Give a number and its unit.",
                         text);
    }
    if (rest.starts_with(',')) {
        throw InputError(place, "\"{}\" has a comma in its number. Write decimals with a point.", text);
    }
    rest = trim(rest);
    if (continues_number(rest)) {
        throw InputError(place, "the number in \"{}\" is not in one piece. Write it like 1500 or 1.5e3.",
                         text);
    }
    if (rest.starts_with('[') && rest.ends_with(']')) rest = rest.substr(1, rest.size() - 2);
    return {*value, rest.empty() ? Unit{} : parse_unit(rest, place)};
}

double parse_quantity_in(std::string_view text, std::string_view wanted, const Place& place) {
    const Quantity quantity = parse_quantity(text, place);
    const Unit unit = parse_unit(wanted);
    if (quantity.unit.converts_to(unit)) {
        if (std::isfinite(quantity.in(unit))) return quantity.in(unit);
        throw InputError(place, "\"{}\" is too large to hold in {}. Give a smaller value.", text, wanted);
    }
    if (parse_number(text)) {
        throw InputError(place, "{} has no unit. Give one, as in \"{} {}\".", text, trim(text), wanted);
    }
    throw InputError(place, "\"{}\" is {}, but this must be {}. Use a unit such as {}.", text,
                     describe_dimension(quantity.unit), describe_dimension(unit), wanted);
}

}  // namespace tecido
