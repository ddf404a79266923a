#include <fnmatch.h>
#include <gmock/gmock.h>

#include <random>
#include <set>

#include "base/text.h"
#include "model/naming/host_list.h"
#include "model/naming/host_name.h"
#include "model/naming/name_index.h"
#include "model/naming/name_shortener.h"

namespace ibx {
namespace {

using testing::ElementsAre;

NameIndex some_names() {
  NameIndex index;
  uint64_t guid = 0x0002c90300000000;
  for (const char* name : {"MF0;leaf1:MQM8700/U1", "MF0;core:MCS8500/L01/U1", "MF0;core:MCS8500/S01/U1"}) {
    index.add(Guid{guid++}, NodeType::switch_node, name, {});
  }
  for (const char* name : {"n1.cluster.example", "Intel Infiniband HCA n2", "n3.cluster.example HCA-1", "gpu01 mlx5_0",
                           "gpu01 mlx5_1", "gpu03", "GPU03 mlx5_0", "a,b [1]"}) {
    index.add(Guid{guid++}, NodeType::adapter, name, {});
  }
  return index;
}

TEST(AdapterName, IsAHostAndTheRest) {
  const auto parts_of = [](std::string_view text) {
    const auto name = parse_adapter_name(text);
    return name ? name->host + "|" + name->adapter : "none";
  };
  EXPECT_EQ(parts_of("n1.cluster.example HCA-1"), "n1|HCA-1");
  EXPECT_EQ(parts_of("Intel Infiniband HCA n1.site"), "n1|");
  EXPECT_EQ(parts_of("10.0.0.7 mlx5_0"), "10.0.0.7|mlx5_0");
  for (const char* text : {"", " HCA-1", "localhost.localdomain mlx5_0", "MT4123 ConnectX6 Mellanox Technologies",
                           "QLogic Infiniband HCA", "(none) HCA-1"}) {
    EXPECT_EQ(parts_of(text), "none") << text;
  }
}

TEST(NameIndex, FindsASwitchThatPutsItsModelFirst) {
  NameIndex index;
  for (const char* name : {"SUN DCS 36P QDR sw-a 192.0.2.1", "Voltaire 4036 # sw-b.site", "rack 4 top"}) {
    index.add(Guid{1}, NodeType::switch_node, name, {});
  }
  EXPECT_THAT(index.all("sw-a"), ElementsAre(0));
  EXPECT_THAT(index.all("sw-b"), ElementsAre(1));
  EXPECT_THAT(index.all("top"), ElementsAre());
}

TEST(NameIndex, AGlobFindsWhatFnmatchDoes) {
  std::mt19937 random(5);
  const auto draw = [&random](const std::vector<std::string>& pieces) {
    std::string text;
    for (size_t count = 1 + random() % 6; count > 0; --count) text += pieces[random() % pieces.size()];
    return text;
  };
  NameIndex index;
  std::vector<std::string> names;
  while (names.size() < 200) index.add(Guid{1}, NodeType::switch_node, names.emplace_back(draw({"a", "b", "c"})), {});
  for (int round = 0; round < 500; ++round) {
    const std::string glob = draw({"a", "b", "ab", "ca", "*", "?", "\\a", "[!a]", "[bc]"}) + draw({"*", "*b"});
    if (!expand_ranges(glob)) continue;
    std::vector<NodeIndex> expected;
    for (NodeIndex node = 0; node < names.size(); ++node) {
      if (fnmatch(glob.c_str(), names[node].c_str(), 0) == 0) expected.push_back(node);
    }
    EXPECT_EQ(index.select_present(std::vector{glob}), expected) << glob;
  }
}

TEST(NameIndex, FindsShortFormsAndPrefersTheExact) {
  const NameIndex index = some_names();
  for (const auto& [name, node] : {std::pair{"leaf1", 0U},
                                   {"LEAF1", 0U},
                                   {"core/S01", 2U},
                                   {"n1", 3U},
                                   {"n2", 4U},
                                   {"n3", 5U},
                                   {"n3 hca-1", 5U},
                                   {"gpu01  mlx5_1", 7U},
                                   {"gpu03", 8U},
                                   {"GPU03", 9U}}) {
    EXPECT_THAT(index.closest(name), ElementsAre(node)) << name;
  }
  EXPECT_THAT(index.closest("gpu01"), ElementsAre(6, 7));
  EXPECT_THAT(index.all("gpu03"), ElementsAre(8, 9));
  EXPECT_THAT(index.all("core"), ElementsAre(1, 2));
}

TEST(NameIndex, SelectsByListsRangesGlobsAndGuids) {
  const NameIndex index = some_names();
  std::vector<std::string> gaps;
  const auto select = [&](const std::string& list) { return index.select(std::array{list}, &gaps); };
  EXPECT_THAT(select("gpu[01-02],n[1,3]").value(), ElementsAre(3, 5, 6, 7));
  EXPECT_THAT(gaps, ElementsAre("gpu02"));
  EXPECT_THAT(select("le*, n?,0x0002c90300000002").value(), testing::IsSupersetOf({0, 2, 3, 4, 5}));
  EXPECT_THAT(select("a,b [1]").value(), ElementsAre(10));
  EXPECT_EQ(select("n1,leaf01").error().message, "no node is called 'leaf01'; did you mean 'leaf1'?");
  EXPECT_EQ(select("storage*").error().message, "no node is called 'storage*'");
  EXPECT_THAT(select("n[3-1]").error().message, testing::HasSubstr("rising range"));
  EXPECT_THAT(select("n[1-999][1-999]").error().message, testing::HasSubstr("more than 100000 names"));
  EXPECT_FALSE(select(","));
}

TEST(HostList, ExpandsToTheNamesThatItWasFoldedFrom) {
  std::mt19937 random(12);
  for (int round = 0; round < 200; ++round) {
    std::set<std::string> names, again;
    for (int count = 0; count < 20; ++count)
      names.insert(fmt::format("r{}n{:0{}}", random() % 2, random() % 14, 1 + random() % 3));
    const std::string list = to_host_list({names.begin(), names.end()});
    for (const std::string_view item : split_host_list(list)) {
      const auto expanded = expand_ranges(item).value();
      again.insert(expanded.begin(), expanded.end());
    }
    EXPECT_EQ(again, names) << list;
  }
}

TEST(NameShortener, KeepsThePartsThatDiffer) {
  NameShortener shortener;
  for (const char* name : {"hall-one-07-compute-c01 HCA-6", "hall-one-08-compute-c01 HCA-7"}) shortener.add(name);
  EXPECT_THAT(shortener.shortened("hall-one-07-compute-c01 HCA-6", 13, '~'), testing::MatchesRegex("hall.*07~6"));
  EXPECT_EQ(shortener.shortened("unlike any other", 9, '~'), "unli~ther");
  EXPECT_EQ(shortener.shortened("größe", 5, '~'), "größe");
  for (size_t length = 0; length < 29; ++length) {
    EXPECT_EQ(shortener.shortened("hall-one-08-compute-c01 HCA-7", length, '~').size(), length);
  }
}

}  // namespace
}  // namespace ibx
