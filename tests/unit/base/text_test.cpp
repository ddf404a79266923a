#include "base/text.h"

#include <gmock/gmock.h>

#include "base/ids.h"
#include "base/json_writer.h"
#include "base/lines.h"

namespace ibx {
namespace {

using namespace std::string_view_literals;
using testing::ElementsAre;
using testing::HasSubstr;

// The lines, or the error alone.
std::vector<std::string> lines_in(std::string_view text) {
  std::vector<std::string> lines;
  const Result<> read = for_each_line(text, "f", [&](const Line& line) {
    lines.emplace_back(line.text);
    return Result<>();
  });
  return read ? lines : std::vector{read.error().message};
}

TEST(Text, ReadsNumbersAsCDoes) {
  EXPECT_EQ(parse_u64("0x1F"), 31);
  EXPECT_EQ(parse_u64("017"), 15);
  EXPECT_EQ(parse_u64("017", 10), 17);
  for (const auto* bad : {"", "0x", "-1", "1 ", "12k", "18446744073709551616"}) EXPECT_FALSE(parse_u64(bad)) << bad;
  EXPECT_FALSE(parse_number<uint8_t>("256"));
  EXPECT_FALSE(parse_decimal("nan"));
}

TEST(Text, MasksWhatATerminalWouldObey) {
  EXPECT_EQ(without_controls("a\x1b[2J\n\xc2\x9b \xc3\xa9"), "a?[2J??? \xc3\xa9");
  EXPECT_EQ(printable_ascii("a\x1b\xc3\xa9~"), "a   ~");
}

TEST(Ids, ReadBothSpellingsOfAGuid) {
  EXPECT_EQ(parse_guid("0002:c903:0000:0010"), Guid{0x0002c90300000010});
  EXPECT_EQ(to_string(parse_guid("0x2c90300000010").value()), "0x0002c90300000010");
  EXPECT_FALSE(parse_guid("mlx5_0:1"));
  EXPECT_EQ(to_string(parse_gid("fe80:0000:0000:0000:0002:c903:0000:0011").value()), "fe80::2:c903:0:11");
}

TEST(Lines, AreTheSameHoweverTheFileWasSaved) {
  for (const auto* text : {"a\n\nb\n", "a\n\nb", "a\r\n\r\nb\r\n", "a\r\rb", "a\r\r\n\r\r\nb",
                           "\xef\xbb\xbf"
                           "a\n\nb"}) {
    EXPECT_THAT(lines_in(text), ElementsAre("a", "", "b"));
  }
}

TEST(Lines, RefuseWhatIsNotTextByFileAndLine) {
  EXPECT_THAT(lines_in("\xff\xfe"
                       "a\0b\0"sv),
              ElementsAre(HasSubstr("UTF-16")));
  EXPECT_THAT(lines_in("a\n" + std::string(max_line_length + 1, 'x')),
              ElementsAre(HasSubstr("f:2: the line is longer")));
}

TEST(Json, KeepsAnyBytesInsideTheString) {
  Output out;
  FabricsDocument(out).fabric("sim").member("node", "\"}\\\n\x01\xff \xc3\xa9");
  EXPECT_EQ(out.text(), R"({"schema":1,"fabrics":[{"via":"sim","node":"\"}\\\n\u0001\ufffd \u00e9"}]})"
                        "\n");
}

TEST(Json, WritesNullForWhatIsNoNumber) {
  Output out;
  JsonWriter json(out);
  {
    const auto list = json.array();
    json.value(std::numeric_limits<double>::infinity());
    json.value(std::optional<Lid>());
    json.value(~uint64_t{0});
  }
  EXPECT_EQ(out.text(), "[null,null,18446744073709551615]\n");
}

}  // namespace
}  // namespace ibx
