#include "history/moment.h"

#include <gtest/gtest.h>

#include <cstdlib>

#include "history/fields.h"

namespace ibx::history {
namespace {

// Central Europe, on the morning after the clocks went back.
struct MomentTest : testing::Test {
  MomentTest() { setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", 1); }
  ~MomentTest() override {
    unsetenv("TZ");
    tzset();
  }

  const WallTime morning{std::chrono::seconds(1'792'915'200)};  // 2026-10-25 09:00:00 CET
};

TEST_F(MomentTest, ReadsTimesAsPeopleTypeThem) {
  for (const auto& [typed, meant] : std::initializer_list<std::pair<const char*, const char*>>{
           {"03:12", "2026-10-25 03:12:00 CET"},
           {"3:12:07", "2026-10-25 03:12:07 CET"},
           {"22:00", "2026-10-24 22:00:00 CEST"},
           {" Yesterday  22:00", "2026-10-24 22:00:00 CEST"},
           {"today", "2026-10-25 00:00:00 CEST"},
           {"2h", "2026-10-25 07:00:00 CET"},
           {"1h30m ago", "2026-10-25 07:30:00 CET"},
           {"2 days", "2026-10-23 10:00:00 CEST"},
           {"2026-03-01", "2026-03-01 00:00:00 CET"},
           {"2026-03-01T03:12:00.25Z", "2026-03-01 04:12:00 CET"},
           {"20260301T031200-0530", "2026-03-01 09:42:00 CET"},
           {"2026-10-25 02:30:00 CEST", "2026-10-25 02:30:00 CEST"},
           {"2026-10-25 02:30:00 CET", "2026-10-25 02:30:00 CET"},
           {"07:30 UTC", "2026-10-25 08:30:00 CET"}}) {
    EXPECT_EQ(to_string(parse_moment(typed, morning).value_or(Moment()).time), meant) << typed;
  }
  EXPECT_EQ(to_string(parse_moment("10:00", morning, morning).value().time), "2026-10-25 10:00:00 CET");
  EXPECT_EQ(parse_moment("today", morning).value().length, std::chrono::hours(25));
}

TEST_F(MomentTest, RefusesWhatIsAmbiguousOrNoTime) {
  for (const char* typed : {"", "3", "0312", "24:00", "03:60", "2026-02-30", "01/02/2026", "03:12 EST", "2 months",
                            "3:12 pm", "99999999999d", "tomorrow"}) {
    EXPECT_FALSE(parse_moment(typed, morning)) << typed;
  }
}

TEST(Fields, KeepAnyBytesAndNoticeAChange) {
  const std::string text = "a\tb\\n\n\xff\\";
  std::string line = FieldWriter("type").text(text).number(7).line();
  line.pop_back();
  FieldReader fields(line);
  EXPECT_EQ(fields.text(), text);
  EXPECT_EQ(fields.number(), 7);
  EXPECT_TRUE(fields.ok());
  fields.text();
  EXPECT_FALSE(fields.ok());
  line.back() = '8';
  EXPECT_FALSE(FieldReader(line).ok());
}

}  // namespace
}  // namespace ibx::history
