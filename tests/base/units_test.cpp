#include "base/units.hpp"

#include "base/refused.hpp"

namespace tecido {
namespace {

TEST(Units, ConvertByExactPowersOfTen) {
    EXPECT_EQ(parse_quantity_in("100 um", "mm"), 0.1);
    EXPECT_EQ(parse_quantity_in("1400 1/cm", "1/mm"), 140);
    EXPECT_EQ(parse_quantity_in("1.4 mS/cm", "S/m"), 1.4 / 10);
    EXPECT_EQ(parse_quantity_in("48 pA/pF", "mV/ms"), 48);
    EXPECT_EQ(parse_quantity_in("2 mM", "mol/m^3"), 2);
    EXPECT_EQ(parse_quantity_in("1.5 day", "h"), 36);
    EXPECT_EQ(parse_quantity_in("2 min", "ms"), 120000);
}

TEST(Units, AreReadInEverySpelling) {
    for (const char* text : {"250 um", "250 \u00B5m", "250 \u03BCm", "250um", "250 [um]", "250\u00A0micron",
                             "+2.5e2 micrometre"}) {
        EXPECT_EQ(parse_quantity_in(text, "mm"), 0.25) << text;
    }
    for (const char* text :
         {"1 uF/cm^2", "1 uF/cm2", "1 uF/cm\u00B2", "1 uF cm-2", "1 uF*cm**-2",
          "1 \u00B5F\u00B7cm\u207B\u00B2", "1 uF/(cm*cm)", "1 uF/cm/cm", "1 uF.cm-2", "1 uF\u22C5cm^(-2)",
          "1\u2009uF/(cm)\u00B2", "1 uF cm\u20132", "1 F/m^2 (0.01)"}) {
        EXPECT_DOUBLE_EQ(parse_quantity_in(text, "F/m^2"), 0.01) << text;
    }
    EXPECT_EQ(parse_quantity_in("\u221280 mV", "V"), -0.08);
    EXPECT_EQ(parse_quantity_in("3 /ms", "1/s"), 3000);
}

TEST(Units, KeepOffsetsAndFractionalExponents) {
    EXPECT_DOUBLE_EQ(parse_quantity_in("37 degC", "K"), 310.15);
    EXPECT_NEAR(parse_quantity_in("310.15 K", "celsius"), 37, 1e-12);
    EXPECT_DOUBLE_EQ(parse_quantity_in("1 cm^0.5", "m^0.5"), 0.1);
    EXPECT_FALSE(parse_unit("m^0.5").converts_to(parse_unit("m")));
}

TEST(Units, AreWrittenSoThatTheyReadBack) {
    EXPECT_EQ(format_unit(parse_unit("pA/pF")), "A/F");
    EXPECT_EQ(format_unit(parse_unit("mmol/L")), "mM");
    for (const char* text : {"uV", "kg*m^-0.5", "mol/s/cm^2", "percent", "degC"}) {
        const Unit unit = parse_unit(text);
        const Unit back = parse_unit(format_unit(unit));
        EXPECT_TRUE(back.converts_to(unit)) << text;
        EXPECT_NEAR(convert(1, back, unit), 1, 1e-11) << text;
    }
}

TEST(Units, RefuseWhatIsNoUnit) {
    const Place place{"case.toml", 7, "time.end"};
    EXPECT_REFUSED(parse_unit("furlong", place), "case.toml:7: time.end", "\"furlong\" is no known unit");
    for (const char* text :
         {"", "mm/", "mm^", "(mm", "2 mm", "J/mol K", "m (0)", "km^400", "((((((((((m))))))))))"}) {
        EXPECT_REFUSED(parse_unit(text), "cannot read the unit") << text;
    }
}

TEST(Units, RefuseAWrongQuantity) {
    EXPECT_REFUSED(parse_quantity_in("3 ms", "mm"), "is a time", "must be a length");
    EXPECT_REFUSED(parse_quantity_in("3", "mm"), "has no unit", "\"3 mm\"");
    EXPECT_REFUSED(parse_quantity_in("0,1 mm", "mm"), "comma");
    for (const char* text : {"10\u00B2 um", "10^2 um", "1\u00D710\u207B\u00B9 mm", "1 001 um", "1'000 um",
                             "1.5(2) mm", "1.000.000 um"})
        EXPECT_REFUSED(parse_quantity_in(text, "mm"), "not in one piece") << text;
    EXPECT_REFUSED(parse_quantity_in("3 \xB5m", "mm"), "\"\\xB5m\" is not UTF-8");
    EXPECT_REFUSED(parse_quantity_in("1e308 km", "mm"), "too large");
    for (const char* text : {"mm", "nan mm", "inf mm", "1e999 mm", "+-1 mm"})
        EXPECT_REFUSED(parse_quantity_in(text, "mm"), "finite number") << text;
}

}  // namespace
}  // namespace tecido
