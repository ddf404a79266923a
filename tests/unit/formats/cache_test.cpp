#include "formats/stock/cache.h"

#include "formats/sample_topology.h"

namespace ibx::samples {
namespace {

constexpr size_t port_record_bytes = 95, port_count_offset = 12;

std::string sample_cache() { return encode_cache(graph_from(two_switches), 3).value(); }

TEST(Cache, KeepsAllButFdr10) {
  const auto loaded = decode_cache(sample_cache(), "c").value();
  EXPECT_EQ(text_from(loaded.graph), replaced(two_switches, "FDR10", "QDR"));
  EXPECT_EQ(loaded.max_hops, 3);
  EXPECT_EQ(loaded.graph.origin(), graph_from(two_switches).origin());
  EXPECT_EQ(encode_cache(loaded.graph, 3).value(), sample_cache());
}

TEST(Cache, NeitherStoresNorLoadsAnMKey) {
  Graph graph = graph_from(two_switches);
  graph.port(graph.origin()).info.value().set(PortInfo::m_key, 0x5345435245544b59);
  EXPECT_EQ(encode_cache(graph, 3).value(), sample_cache());

  std::string with_key = sample_cache();
  with_key.replace(with_key.size() - port_record_bytes + 13, 8, "SECRETKY");
  const Graph loaded = decode_cache(with_key, "c").value().graph;
  EXPECT_EQ(loaded.port({3, 4}).info.value().get(PortInfo::m_key), 0);
}

TEST(Cache, KeepsTheCableOfASilentPort) {
  Graph graph = graph_from(two_switches);
  graph.port({0, 1}).info.reset();
  const std::string ours = encode_cache(graph, 3).value();

  // The stock tool leaves that port's record out; it is the first of the 11.
  std::string stock = ours;
  stock.erase(stock.size() - 11 * port_record_bytes, port_record_bytes);
  --stock[port_count_offset];

  for (const std::string& bytes : {ours, stock}) {
    const Graph loaded = decode_cache(bytes, "c").value().graph;
    EXPECT_FALSE(loaded.port({0, 1}).info);
    EXPECT_EQ(loaded.port({0, 1}).guid, Guid{0x201});
    EXPECT_EQ(loaded.port({0, 1}).peer, (PortRef{3, 2}));
  }
}

TEST(Cache, RefusesEveryCutAndAnyExcess) {
  const std::string whole = sample_cache();
  for (size_t size = 0; size < whole.size(); ++size) EXPECT_FALSE(decode_cache(whole.substr(0, size), "c")) << size;
  EXPECT_FALSE(decode_cache(whole + "x", "c"));
  EXPECT_THAT(decode_cache(two_switches, "c").error().message, testing::HasSubstr("--via sim:FILE"));
}

TEST(Cache, GivesASoundGraphOrNoneWhateverByteIsDamaged) {
  const std::string whole = sample_cache();
  size_t refused = 0;
  for (size_t at = 0; at < whole.size(); ++at) {
    std::string damaged = whole;
    damaged[at] = static_cast<char>(damaged[at] ^ (at % 2 == 0 ? 0xff : 0x01));
    const auto loaded = decode_cache(damaged, "c");
    refused += loaded ? 0 : 1;
    if (!loaded) continue;
    for (const Link& link : loaded->graph.links()) EXPECT_EQ(loaded->graph.port(link.b).peer, link.a) << at;
  }
  EXPECT_GT(refused, 300);
}

}  // namespace
}  // namespace ibx::samples
