// A WFDB header has a line for the record and one for each signal. Signals that share a file are interleaved.

#include <algorithm>
#include <cmath>

#include "base/files.hpp"
#include "base/text.hpp"
#include "formats/ecg/ecg_files.hpp"
#include "formats/input_file.hpp"

namespace tecido {

namespace {

struct WfdbSignal {
    std::string file;
    int format = 0;
    std::size_t first_byte = 0;
    double units_per_mV = 200;
    double baseline = 0;
    std::string description;
    Place place;
};

/// By format. The lowest value of each marks a sample that is missing.
const std::map<int, int> wfdb_bits = {{16, 16}, {24, 24}, {32, 32}, {61, 16}, {80, 8}, {160, 16}, {212, 12}};

std::vector<std::string_view> header_words(std::string_view line) {
    std::vector<std::string_view> words;
    for (const std::string_view part : split(line, '\t'))
        std::ranges::copy(split(part, ' '), std::back_inserter(words));
    std::erase(words, "");
    return words;
}

/// The number that follows a mark in a field such as "200(1024)/mV".
std::optional<double> number_after(std::string_view field, char mark) {
    const std::size_t at = field.find(mark);
    std::string_view rest = at == std::string_view::npos ? "" : field.substr(at + 1);
    return take_number(rest);
}

WfdbSignal read_signal_line(std::vector<std::string_view> words, const Place& place) {
    constexpr std::size_t fields = 8;
    words.resize(std::max(words.size(), fields));
    WfdbSignal signal{.file = std::string(words[0]), .place = place};
    signal.description = join({words.begin() + fields, words.end()}, " ");
    std::string_view format = words[1].substr(0, words[1].find_first_of("x:+"));
    signal.format = static_cast<int>(std::clamp(take_number(format).value_or(0), 0.0, 1000.0));
    if (number_after(words[1], 'x').value_or(1) != 1 || number_after(words[1], ':').value_or(0) != 0)
        signal.format = 0;
    signal.first_byte =
        static_cast<std::size_t>(std::clamp(number_after(words[1], '+').value_or(0), 0.0, 1e15));
    if (std::string_view gain = words[2]; const double given = take_number(gain).value_or(0))
        signal.units_per_mV = given;
    const std::string unit = lower_case(words[2].substr(std::min(words[2].find('/'), words[2].size())));
    signal.units_per_mV *= unit == "/uv" ? 1e3 : unit == "/v" ? 1e-3 : 1;
    signal.baseline = number_after(words[2], '(').value_or(parse_number(words[4]).value_or(0));
    return signal;
}

std::int64_t wfdb_sample(std::string_view bytes, int format, std::size_t index) {
    const int bits = wfdb_bits.at(format);
    const auto byte = [&](std::size_t at) { return std::int64_t{static_cast<std::uint8_t>(bytes[at])}; };
    std::int64_t value = 0;
    if (const std::size_t pair = index / 2 * 3; format == 212) {
        value = index % 2 == 0 ? byte(pair) | (byte(pair + 1) & 15) << 8
                               : byte(pair + 2) | byte(pair + 1) >> 4 << 8;
    } else {
        for (int at = 0; at < bits / 8; ++at)
            value |= byte(index * bits / 8 + at) << 8 * (format == 61 ? 1 - at : at);
    }
    const std::int64_t half = std::int64_t{1} << (bits - 1);
    return format == 80 || format == 160 ? value - half : (value ^ half) - half;
}

/// A missing sample repeats the one before it.
std::vector<double> read_signal_mV(std::span<const WfdbSignal> all, const WfdbSignal& own,
                                   const std::filesystem::path& folder, double most_samples) {
    const auto shares_file = [&](const WfdbSignal& other) { return other.file == own.file; };
    if (!wfdb_bits.contains(own.format) || std::ranges::any_of(all, [&](const WfdbSignal& other) {
            return shares_file(other) && other.format != own.format;
        }))
        throw InputError(
            own.place,
            "tecido reads the formats 16, 24, 32, 61, 80, 160 and 212, with one sample a frame and no "
            "skew. Convert the record with WFDB's xform.");
    const InputFile file(folder / own.file, own.place);
    const std::string_view bytes = file.rest().substr(std::min(own.first_byte, file.rest().size()));
    const auto frame = static_cast<std::size_t>(std::ranges::count_if(all, shares_file));
    const auto position = static_cast<std::size_t>(std::count_if(all.data(), &own, shares_file));
    const int bits = wfdb_bits.at(own.format);
    const std::size_t stored = bytes.size() * 8 / bits / frame;
    std::vector<double> values(static_cast<std::size_t>(std::min(most_samples, static_cast<double>(stored))));
    for (std::size_t at = 0; at < values.size(); ++at) {
        const std::int64_t sample = wfdb_sample(bytes, own.format, at * frame + position);
        const bool is_missing = sample == -(std::int64_t{1} << (bits - 1));
        values[at] = !is_missing ? (static_cast<double>(sample) - own.baseline) / own.units_per_mV
                     : at > 0    ? values[at - 1]
                                 : 0;
    }
    return values;
}

}  // namespace

RecordedEcg read_wfdb(const std::filesystem::path& header, const Place& named_at,
                      std::span<const std::string> leads) {
    constexpr std::size_t most_signals = 1000;
    const std::string text = read_text_file(header, named_at);
    std::vector<std::string_view> record;
    std::vector<WfdbSignal> signals;
    for (int number = 0; const std::string_view line : split(text, '\n')) {
        const std::vector<std::string_view> words = header_words(trim(line));
        ++number;
        if (words.empty() || words[0].starts_with('#')) continue;
        if (!record.empty() && signals.size() < most_signals)
            signals.push_back(read_signal_line(words, {header.string(), number}));
        if (record.empty()) record = words;
    }
    record.resize(4);
    if (record[0].find('/') != std::string_view::npos)
        throw InputError({header.string()}, "this record has several segments. Give the header of one.");
    const double rate_Hz = take_number(record[2]).value_or(250);
    if (signals.empty() || !(rate_Hz >= 20 && rate_Hz <= 1e5))
        throw InputError({header.string()},
                         "this is no WFDB header with signals and a rate from 20 Hz to 100 kHz. Give the "
                         "record's .hea file.");
    const double stated = parse_number(record[3]).value_or(0);
    const double wanted = std::min(stated >= 1 ? std::floor(stated) : HUGE_VAL,
                                   std::floor(rate_Hz * RecordedEcg::longest_ms / 1000));
    RecordedEcg ecg{.file = header.string()};
    for (const WfdbSignal& signal : signals) {
        ecg.headings.push_back(signal.description);
        const std::optional<std::string> lead = lead_named(signal.description, leads);
        if (!lead) continue;
        if (ecg.leads_mV.contains(*lead))
            throw InputError(signal.place, "two signals are of the lead {}. Rename one.", *lead);
        const std::vector<double>& values = ecg.leads_mV[*lead] =
            read_signal_mV(signals, signal, header.parent_path(), wanted);
        if (values.size() < 3 || (stated >= 1 && static_cast<double>(values.size()) < wanted) ||
            (!ecg.times_ms.empty() && values.size() != ecg.times_ms.size()))
            throw InputError(signal.place, "{} ends after {} samples. Copy it again.",
                             printable_word(signal.file), values.size());
        ecg.times_ms.resize(values.size());
    }
    for (std::size_t at = 0; at < ecg.times_ms.size(); ++at)
        ecg.times_ms[at] = 1000 * static_cast<double>(at) / rate_Hz;
    return ecg;
}

}  // namespace tecido
