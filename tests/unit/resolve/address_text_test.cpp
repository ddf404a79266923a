#include "resolve/address_text.h"

#include <gmock/gmock.h>

namespace ibx {
namespace {

using testing::HasSubstr;

Route route_of(std::string_view text) { return parse_route(text).value_or(Route()); }

bool reads_as(std::string_view text, const TypedAddress& meant, AddressForm form = AddressForm::by_spelling) {
  const auto address = parse_address(text, form);
  return address && *address == meant;
}

std::string complaint_about(std::string_view text, AddressForm form = AddressForm::by_spelling) {
  const auto address = parse_address(text, form);
  return address ? "accepted" : address.error().message;
}

TEST(AddressText, SpellingTellsTheKind) {
  constexpr Guid guid{0x0002c90300000011};
  EXPECT_TRUE(reads_as("26", Lid{26}));
  EXPECT_TRUE(reads_as(" 0x1A\r\n", Lid{26}));
  EXPECT_TRUE(reads_as("0x0002c90300000011", guid));
  EXPECT_TRUE(reads_as("0x2C90300000011", guid));
  EXPECT_TRUE(reads_as("0002:c903:0000:0011", guid));
  EXPECT_TRUE(reads_as("fe80::2:c903:0:11", Gid{default_subnet_prefix, guid}));
  EXPECT_TRUE(reads_as("fe80:0000:0000:0000:0002:c903:0000:0011", Gid{default_subnet_prefix, guid}));
  EXPECT_TRUE(reads_as("0,1,7", route_of("0,1,7")));
  EXPECT_TRUE(reads_as("gpu01 mlx5_0", NodeName{"gpu01 mlx5_0"}));
  EXPECT_TRUE(reads_as("MF0;leaf:MQM8700/U1", NodeName{"MF0;leaf:MQM8700/U1"}));
}

TEST(AddressText, AnOptionOverridesSpelling) {
  EXPECT_TRUE(reads_as("0x11", Guid{0x11}, AddressForm::guid));
  EXPECT_TRUE(reads_as("0", Route(), AddressForm::directed));
  EXPECT_TRUE(reads_as("6  0,12", CombinedRoute{Lid{6}, route_of("0,12")}, AddressForm::combined));
  EXPECT_THAT(complaint_about("leaf1", AddressForm::lid), HasSubstr("not a port's LID"));
  EXPECT_THAT(complaint_about("leaf1", AddressForm::guid), HasSubstr("not a GUID"));
  EXPECT_THAT(complaint_about("6", AddressForm::combined), HasSubstr("not a combined route"));
}

TEST(AddressText, RefusesWhatNoPortCanHave) {
  EXPECT_THAT(complaint_about(" "), HasSubstr("empty"));
  for (const char* lid : {"0", "0xc000", "65535"}) EXPECT_THAT(complaint_about(lid), HasSubstr("between 1 and 49151"));
  for (const char* route : {"0,1,x", "0,256"}) EXPECT_THAT(complaint_about(route), HasSubstr("not a directed route"));
}

}  // namespace
}  // namespace ibx
