#include <gmock/gmock.h>

#include "acm/client/host_list.h"
#include "acm/client/host_lookup.h"
#include "acm/settings/config.h"
#include "acm/settings/route_file.h"

namespace ibx::acm {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

TEST(AcmOptions, TheSampleFileHoldsTheDefaults) {
  Warnings warnings;
  EXPECT_EQ(parse_options(sample_options_file(), "f", warnings).value(), Options());
  EXPECT_THAT(warnings, IsEmpty());
}

TEST(AcmOptions, AFileAsPeopleSaveItIsRead) {
  Warnings warnings;
  const auto options = parse_options(
      "\xef\xbb\xbf"
      "TIMEOUT\t500 # ms\r\n  route_timeout -1\r\nserver_mode Loop\r\nsa_depth 1\nsa_depth 4\nmin_mtu 2048",
      "f", warnings);
  EXPECT_EQ(options.value().timeout, 500ms);
  EXPECT_EQ(options.value().route_lifetime, std::nullopt);
  EXPECT_EQ(options.value().server.mode, ServerMode::loopback);
  EXPECT_EQ(options.value().sa_depth, 4);
  EXPECT_THAT(warnings, IsEmpty());
}

TEST(AcmOptions, ABadLineIsNamedAndTheRestCount) {
  Warnings warnings;
  const auto options = parse_options("timeout soon\ncolour red\nroute_prot osm\nretries 7\n", "f", warnings);
  EXPECT_EQ(options.value().retries, 7);
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("f:1: timeout 'soon'"), HasSubstr("f:2: unknown option 'colour'"),
                                    HasSubstr("f:3: route_prot")));
}

TEST(AcmOptions, AFloodOfWarningsIsCutShort) {
  std::string text;
  for (int i = 0; i < 1000; ++i) text += "nonsense\n";
  Warnings warnings;
  EXPECT_TRUE(parse_options(text, "f", warnings));
  EXPECT_EQ(warnings.size(), 21);
  EXPECT_EQ(warnings.back(), "f: 980 more lines ignored");
}

TEST(AcmOptions, AFileThatWasNamedMustExist) {
  Warnings warnings;
  EXPECT_THAT(load_config({"/nonexistent/opts"}, warnings).error().message, HasSubstr("/nonexistent/opts"));
}

TEST(AcmAddressFile, GivesNamesPortsAndPartitions) {
  constexpr std::string_view text = "a mlx5_0 1 default\nb mlx5_0 2 8001\n10.0.0.1 mlx5_0 1 0xffff\nc mlx5_0 x 1\n";
  const auto lines = [text](bool allow_ips, size_t bad_lines) {
    Warnings warnings;
    std::vector<std::string> read;
    const auto addresses = parse_address_file(text, "f", allow_ips, warnings).value();
    std::transform(addresses.begin(), addresses.end(), std::back_inserter(read),
                   [](const OwnAddress& own) { return to_string(own); });
    EXPECT_EQ(warnings.size(), bad_lines);
    return read;
  };
  EXPECT_THAT(lines(true, 1), ElementsAre("a mlx5_0 1 default", "b mlx5_0 2 0x8001", "10.0.0.1 mlx5_0 1 0xffff"));
  EXPECT_THAT(lines(false, 2), ElementsAre("a mlx5_0 1 default", "b mlx5_0 2 0x8001"));
}

TEST(AcmAddressFile, TheDefaultsSkipEthernetAndGiveThePlainNameToAnActivePort) {
  const std::vector<LocalPort> ports{{.name = {"eth", 1}, .is_infiniband = false, .state = PortState::active},
                                     {.name = {"ib", 1}},
                                     {.name = {"ib", 2}, .state = PortState::active}};
  EXPECT_EQ(address_file_lines("me", ports), "me-1 ib 1 default\nme ib 2 default\nme-2 ib 2 default\n");
}

TEST(AcmHostsFile, TheFirstOfTwoGidsStandsAndTheOtherIsNamed) {
  Warnings warnings;
  const Hosts hosts = parse_hosts_file("A fe80::1\n10.0.0.1 fe80::1\na fe80::2\nb 12\n", "f", warnings).value();
  EXPECT_EQ(hosts.size(), 2);
  EXPECT_EQ(hosts.at(Address::from_name("a").value()), parse_gid("fe80::1"));
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("f:3: a already has"), HasSubstr("f:4: '12' is not a GID")));
}

TEST(AcmRouteFile, KeepsEveryHeadingAndOnlyOurRows) {
  Warnings warnings;
  const auto dump = parse_route_file(
      "Switch 0x10, base LID 2, port 0\n0x0001 : 0 : 4 : 3\n"
      "Channel Adapter 0x0000000000000011, base LID 1, LMC 0, port 1\n# LID : SL : MTU : RATE\n"
      "0x0002 : 1 : 4 : 16\n0x0003 : UNREACHABLE\n0x0004 : 99 : 4 : 16\n",
      "f", std::array{Guid{0x11}}, warnings);
  const auto& sections = dump.value().sections;
  EXPECT_EQ(sections.at(Lid{2}).guid, Guid{0x10});
  EXPECT_THAT(sections.at(Lid{2}).rows, IsEmpty());
  EXPECT_THAT(sections.at(Lid{1}).rows, ElementsAre(testing::FieldsAre(Lid{2}, 1, 4, 16)));
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("f:7: '99' is not a service level")));
}

TEST(HostList, RangesExpandAndMistakesAreRefused) {
  EXPECT_THAT(expand_host_list("n[09-10,3]-ib,login").value(), ElementsAre("n09-ib", "n10-ib", "n3-ib", "login"));
  EXPECT_THAT(expand_host_list("r[1-2]n[1-2]").value(), ElementsAre("r1n1", "r1n2", "r2n1", "r2n2"));
  for (const char* bad : {"", "n[1", "n1]", "n[2-1]", "n[a]", "n[0-4294967295]", "[1-2000][1-2000]"}) {
    EXPECT_FALSE(expand_host_list(bad)) << bad;
  }
}

TEST(HostLookup, EtcHostsPrefersIpv4) {
  constexpr std::string_view text = "fd00::1 node1\n10.0.0.1 node1.example Node1 # node2\n";
  EXPECT_EQ(find_in_etc_hosts(text, "node1"), Address::from_ip("10.0.0.1"));
  EXPECT_EQ(find_in_etc_hosts(text, "node2"), std::nullopt);
}

TEST(HostLookup, TheAddressBehindAnAliasIsFoundAndACutReplyGivesNone) {
  const std::vector<uint8_t> reply{0,    1,   0x81, 0x80, 0, 1, 0, 2, 0, 0, 0, 0,                  // header
                                   1,    'a', 0,    0,    1, 0, 1,                                 // question
                                   0xc0, 12,  0,    5,    0, 1, 0, 0, 0, 9, 0, 3, 1,  'b', 0,      // alias
                                   0xc0, 31,  0,    1,    0, 1, 0, 0, 0, 9, 0, 4, 10, 0,   0, 7};  // address
  EXPECT_EQ(address_in_dns_reply(reply), Address::from_ip("10.0.0.7"));
  for (size_t size = 0; size < reply.size(); ++size) {
    EXPECT_EQ(address_in_dns_reply(Bytes(reply).first(size)), std::nullopt) << size;
  }
}

}  // namespace
}  // namespace ibx::acm
