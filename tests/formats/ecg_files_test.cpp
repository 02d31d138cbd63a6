#include "formats/ecg/ecg_files.hpp"

#include <gmock/gmock.h>

#include <cmath>
#include <random>

#include "base/files.hpp"
#include "studies/fit/typical_beat.hpp"

namespace tecido {
namespace {

using ::testing::DoubleNear;
using ::testing::HasSubstr;
using ::testing::Pointwise;
using ::testing::ThrowsMessage;

class Recordings : public ::testing::Test {
protected:
    RecordedEcg read(const std::string& text, const char* name = "ecg.csv",
                     std::optional<double> rate_Hz = {}) {
        write_file_atomically(folder_.path() / name, text);
        return read_ecg(folder_.path() / name, {}, leads_, rate_Hz);
    }

    RecordedEcg read_record(const std::string& format, const std::string& samples) {
        write_file_atomically(folder_.path() / "r.dat", samples);
        return read(fmt::format("# a comment\r\nr 2 500 3\r\nr.dat {0} 100(10)/mV 12 0 0 0 0 i\r\nr.dat {0} "
                                "0.1/uV 12 0 0 0 0 Lead II\r\n",
                                format),
                    "r.hea");
    }

    static void expect_the_sample(const RecordedEcg& ecg) {
        EXPECT_THAT(ecg.times_ms, Pointwise(DoubleNear(1e-9), {0.0, 2.0, 4.0}));
        EXPECT_THAT(ecg.leads_mV.at("I"), Pointwise(DoubleNear(1e-9), {0.1, 0.5, -0.2}));
        EXPECT_THAT(ecg.leads_mV.at("II"), Pointwise(DoubleNear(1e-9), {0.0, 1.0, -0.4}));
    }

    const TemporaryFolder folder_;
    const std::vector<std::string> leads_ = {"I", "II"};
};

TEST_F(Recordings, TablesGiveTheSameHoweverTheyWereSaved) {
    for (const char* text : {
             "time_ms,I,II\n0,0.1,0\n2,0.5,1\n4,-0.2,-0.4\n",
             "\xEF\xBB\xBFii [uV];Time (s);i [uV]\r\n0;0;100\r\n1000;0,002;500\r\n-400;0,004;-200\r\n",
             "t\tLead I\tLead II\tresp\n0\t100\t0\tx\n0.002\t500\t1000\tx\n0.004\t-200\t-400\tx\n",
             "'Elapsed time','DI','DII'\n'seconds','mV','mV'\n0,0.1,0\n0.002,0.5,1\n0.004,-0.2,-0.4\n",
             "time,I_V,II_V\n0,1e-4,0\n2,5e-4,1e-3\n4,-2e-4,-4e-4\n",
             "TimeMs,aVL,-aVR\n0,0.1,0.05\n2,0,0.75\n4,0,-0.3\n",
             "time [µs],D1,D2\n6e8,0.1,0\n600002000,0.5,1\n600004000,-0.2,-0.4\n",
             "Patient,A\nLead,II\nRate,500\n\ntime_ms,I,II\n0,0.1,0\n2,0.5,1\n4,-0.2,-0.4\n",
             "Leads,I,II\ntime_ms,I,II\n0,0.1,0\n2,0.5,1\n4,-0.2,-0.4\n",
             "time_ms,AVF,III\n0,-0.05,-0.1\n2,0.75,0.5\n4,-0.3,-0.2\n",
         }) {
        SCOPED_TRACE(text);
        expect_the_sample(read(text));
    }
    expect_the_sample(read("I,II\n0.1,0\n0.5,1\n-0.2,-0.4\n", "ecg.csv", 500));
    EXPECT_EQ(read("t,I,II\n-0.004,0,0\n0,1,1\n0,0,0\n", "ecg.csv", 500).times_ms,
              (std::vector{-4.0, -2.0, 0.0}));
}

TEST_F(Recordings, AFaultyTableIsRefusedWithItsCause) {
    for (const auto& [text, words] : {std::pair{"I,II\n0,0\n1,1\n0,0\n", "fit.rate"},
                                      {"t,I,II\n0,0,0\n2,1,1\n2,0,0\n", "ecg.csv:4"},
                                      {"time (samples),I,II\n0,0,0\n1,1,1\n2,0,0\n", "fit.rate"},
                                      {"time,I,II\n0:00.000,0,0\n0:00.002,1,1\n0:00.004,0,0\n", "fit.rate"},
                                      {"t,I,II,lead i\n0,0,0,0\n2,1,1,1\n4,0,0,0\n", "two columns"},
                                      {"t,I,II\n0,0,0\n2,,1\n4,0,0\n", "ecg.csv:3"}})
        EXPECT_THAT(([&, own = text] { read(own); }), ThrowsMessage<InputError>(HasSubstr(words)));
}

// The samples are 20, 0, 60, 100, -10 and -40.
TEST_F(Recordings, WfdbRecordsGiveTheSameInEachFormat) {
    using namespace std::string_literals;
    expect_the_sample(read_record("16", "\x14\0\0\0\x3C\0\x64\0\xF6\xFF\xD8\xFF"s));
    expect_the_sample(read_record("16+2", "..\x14\0\0\0\x3C\0\x64\0\xF6\xFF\xD8\xFF"s));
    expect_the_sample(read_record("61", "\0\x14\0\0\0\x3C\0\x64\xFF\xF6\xFF\xD8"s));
    expect_the_sample(read_record("80", "\x94\x80\xBC\xE4\x76\x58"s));
    expect_the_sample(read_record("212", "\x14\0\0\x3C\0\x64\xF6\xFF\xD8"s));
    EXPECT_THAT([&] { read_record("16", "\x14\0\0\0"s); },
                ThrowsMessage<InputError>(HasSubstr("ends after")));
    EXPECT_THAT([&] { read_record("516", "fLaC"); }, ThrowsMessage<InputError>(HasSubstr("formats 16")));
}

/// With a P wave, a QRS complex from 0 to 90 ms, and a T wave that ends at 400 ms.
double beat_mV(double time_ms, int lead) {
    const auto lobe = [&](double from_ms, double to_ms) {
        return time_ms > from_ms && time_ms < to_ms ? std::sin(M_PI * (time_ms - from_ms) / (to_ms - from_ms))
                                                    : 0;
    };
    return 0.1 * lobe(-170, -80) +
           (lead == 0 ? lobe(0, 55) - 0.4 * lobe(55, 90) : 0.3 * lobe(0, 30) - 1.2 * lobe(30, 90)) +
           0.3 * std::pow(lobe(180, 400), 2);
}

class Strips : public Recordings, public ::testing::WithParamInterface<double> {};
INSTANTIATE_TEST_SUITE_P(Hz, Strips, ::testing::Values(250, 360, 1000, 4000));

TEST_P(Strips, GiveTheirUsualBeatDespiteWanderNoiseAndAnEctopicOne) {
    std::mt19937 random(GetParam());
    std::normal_distribution noise_mV(0.0, 0.015);
    RecordedEcg ecg;
    for (int sample = 0; sample < 8 * GetParam(); ++sample) {
        const double time_ms = ecg.times_ms.emplace_back(1000 * sample / GetParam());
        for (int lead = 0; lead < 2; ++lead) {
            double sum_mV = 2 + 0.3 * std::sin(time_ms / 900 + lead) + noise_mV(random) +
                            1.8 * beat_mV((time_ms - 3450) / 1.7, 1 - lead);
            for (const double onset_ms : {-50, 400, 1230, 2020, 2870, 4540, 5350, 6190, 7000, 7850})
                sum_mV += beat_mV(time_ms - onset_ms, lead);
            ecg.leads_mV[leads_[lead]].push_back(sum_mV);
        }
    }
    const TypicalBeat beat = find_typical_beat(ecg, leads_);
    EXPECT_GE(beat.beats, 7);
    EXPECT_NEAR(beat.qrs.from_ms, 400, 6);
    EXPECT_NEAR(beat.qrs.to_ms, 490, 8);
    EXPECT_NEAR(beat.t_wave.value_or(TimeSpan()).to_ms, 800, 25);
    for (int row = 40; row < 450; ++row)
        EXPECT_NEAR(beat.leads_mV(row, 1), beat_mV(beat.first_ms + row - 400, 1), 0.09) << row;
}

TEST_F(Recordings, NeitherPacingSpikesNorHumMoveAWave) {
    for (const double mains_Hz : {50.0, 59.95}) {
        RecordedEcg ecg;
        for (int time_ms = 0; time_ms < 5000; ++time_ms) {
            ecg.times_ms.push_back(time_ms);
            const int since_ms = (time_ms + 600) % 1000;
            const bool is_spike = since_ms >= 998 || since_ms == 820 || since_ms == 821;
            for (int lead = 0; lead < 2; ++lead)
                ecg.leads_mV[leads_[lead]].push_back(beat_mV(since_ms, lead) + (is_spike ? 5 : 0) +
                                                     0.2 * std::sin(2e-3 * M_PI * mains_Hz * time_ms + lead));
        }
        const TypicalBeat beat = find_typical_beat(ecg, leads_);
        EXPECT_NEAR(beat.qrs.from_ms, 400, 7);
        EXPECT_NEAR(beat.qrs.to_ms, 490, 7);
        for (int row = 50; row < 450; ++row)
            EXPECT_NEAR(beat.leads_mV(row, 1), beat_mV(beat.first_ms + row - 400, 1), 0.04) << row;
    }
}

TEST_F(Recordings, OneWithoutABeatIsRefused) {
    std::string flat = "t,I,II\n";
    for (int row = 0; row < 200; ++row) flat += fmt::format("{},{},0\n", row, beat_mV(row, 0));
    EXPECT_THAT([&] { find_typical_beat(read(flat), leads_); },
                ThrowsMessage<InputError>(HasSubstr("II is flat")));
    EXPECT_THAT([&] { find_typical_beat(read("t,I,II\n0,0,0\n1,1,1\n2,0,0\n"), leads_); },
                ThrowsMessage<InputError>(HasSubstr("unit of its times")));
}

}  // namespace
}  // namespace tecido
