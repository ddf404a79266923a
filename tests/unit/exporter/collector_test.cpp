#include "exporter/collector.h"

#include <gmock/gmock.h>

#include <random>

#include "base/text.h"
#include "exporter/http_server.h"
#include "sim/xdr.h"
#include "support/counter_bench.h"

namespace ibx {
namespace {

using std::chrono::seconds;
using testing::HasSubstr;
using testing::Not;

struct CollectorTest : testing::Test, CounterBench {
  CollectorTest() {
    options.log = [this](std::string_view line) { log.emplace_back(line); };
    options.reconnect = [this](const std::string&, const EngineOptions&) -> Result<Connection> {
      if (!has_device) return fail("no device");
      return connection();
    };
  }

  Connection connection() {
    Connection made;
    made.via = "ib:1";
    made.transport = fabric.attach(fabric.graph().origin());
    made.engine = std::make_unique<Engine>(loop, *made.transport);
    return made;
  }

  std::string scrape_after(Duration time) {
    if (!collector) collector.emplace(connection(), options);
    loop.run_for(time);
    return current_page().whole();
  }

  MetricsPage current_page() {
    std::vector<MetricFamilies> sources;
    collector->metrics().add_to(sources, loop.now());
    return MetricsPage(std::move(sources));
  }

  [[nodiscard]] std::string labels(std::string_view name) const {
    return fmt::format(R"({{fabric="ib:1",guid="{}")", to_string(fabric.graph().port(port(name, 1)).guid));
  }

  static std::set<std::string> series_in(std::string_view page) {
    std::set<std::string> series;
    for (const std::string_view line : split(page, '\n')) {
      if (line.starts_with("infiniband_")) series.emplace(line.substr(0, line.rfind(' ')));
    }
    return series;
  }

  CollectorOptions options;
  std::vector<std::string> log;
  bool has_device = true;
  std::optional<Collector> collector;
};

TEST_F(CollectorTest, GivesDataInBytesEvenPastSixtyFourBitsAndNoValueThatIsNotBelievable) {
  set("leaf1-0", 2, Counter::xmit_data, 1000);
  set("node00003", 1, Counter::rcv_data, uint64_t{1} << 63);
  set("node00003", 1, Counter::rcv_errors, ~uint64_t{39});
  const std::string page = scrape_after(seconds(1));
  EXPECT_THAT(page, HasSubstr("switch_port_transmit_data_bytes_total" + labels("leaf1-0") + ",port=\"2\"} 4000\n"));
  EXPECT_THAT(page, HasSubstr("hca_port_receive_data_bytes_total" + labels("node00003") + ",port=\"1\"} 3.689"));
  EXPECT_THAT(page, testing::Not(HasSubstr("hca_port_receive_errors_total" + labels("node00003"))));
  EXPECT_THAT(page, HasSubstr("counter_saturated" + labels("node00003") + R"(,port="1",counter="PortRcvErrors"} 1)"));
  EXPECT_THAT(page, HasSubstr("hca_rate_bytes_per_second" + labels("node00003") + "} 12500000000\n"));
}

TEST_F(CollectorTest, ScrapesSendNothingAndSweepsKeepTheirBeat) {
  scrape_after(seconds(1));
  const sim::Tally before = fabric.tally();
  EXPECT_THAT(scrape_after(seconds(10)), HasSubstr("sweep_age_seconds{fabric=\"ib:1\"} 10.9"));
  EXPECT_EQ(fabric.tally().performance, before.performance);
  scrape_after(seconds(50));
  EXPECT_EQ(fabric.tally().performance, before.performance + 4 * (bench_ports + 16));  // two for each adapter
  constexpr uint64_t end_ports = 36;  // each is asked for its LID, and the subnet manager for its state
  EXPECT_EQ(fabric.tally().smps, before.smps + 4 * (end_ports + 1));
  EXPECT_EQ(fabric.tally().sa, before.sa + 4);
}

TEST_F(CollectorTest, ASilentSwitchCostsOnlyItsOwnCountersAndIsLoggedOnce) {
  std::set<std::string> expected = series_in(scrape_after(seconds(1)));
  std::erase_if(expected, [&](const std::string& one) { return one.find("_total" + labels("leaf1-0")) != one.npos; });
  fabric.silence(node("leaf1-0"));
  const std::string page = scrape_after(std::chrono::minutes(11));
  std::set<std::string> series = series_in(page);
  EXPECT_EQ(std::erase_if(series, [](const std::string& one) { return one.find("_finding_info") != one.npos; }), 1);
  // A share of time needs two sweeps.
  std::erase_if(series, [](const std::string& one) { return one.find("_stalled_ratio") != one.npos; });
  EXPECT_THAT(series, testing::ContainerEq(expected));
  EXPECT_THAT(page, HasSubstr("switch_collect_timeout" + labels("leaf1-0") + ",collector=\"switch\"} 1\n"));
  EXPECT_THAT(page, HasSubstr("failed_nodes{fabric=\"ib:1\"} 1\n"));
  EXPECT_EQ(std::set(log.begin(), log.end()).size(), log.size());

  fabric.faults().nodes.clear();
  EXPECT_THAT(scrape_after(seconds(60)), HasSubstr("failed_nodes{fabric=\"ib:1\"} 0\n"));
  EXPECT_EQ(log.back(), "ib:1: every port is read again");
}

TEST_F(CollectorTest, ServesNoStaleCountersWhileTheDeviceIsGoneAndThenRecovers) {
  scrape_after(seconds(1));
  has_device = false;
  fabric.remove_device(node("node00000"));
  const std::string page = scrape_after(seconds(60));
  EXPECT_THAT(page, HasSubstr("fabric_up{fabric=\"ib:1\"} 0\n"));
  EXPECT_THAT(page, Not(HasSubstr("guid=")));
  EXPECT_THAT(log, testing::ElementsAre("ib:1: no device"));

  has_device = true;
  EXPECT_THAT(scrape_after(seconds(15)), HasSubstr("read_ports{fabric=\"ib:1\"} 96\n"));
}

TEST_F(CollectorTest, ALinkThatGoesDownStaysAsZeroAndIsNamedOnce) {
  const std::string up = "switch_port_up" + labels("leaf1-0") + ",port=\"3\"} ";
  EXPECT_THAT(scrape_after(seconds(1)), HasSubstr(up + "1\n"));
  const PortRef far = fabric.link_peer(port("leaf1-0", 3)).value();
  fabric.unlink(far);
  const std::string page = scrape_after(seconds(60));
  EXPECT_THAT(page, HasSubstr(up + "0\n"));
  EXPECT_THAT(page, HasSubstr("switch_port_up" + labels("agg1-0") + ",port=\"1\"} 0\n"));
  EXPECT_EQ(std::ranges::count_if(series_in(page), [](const auto& one) { return one.find("down_info") != one.npos; }),
            1);

  fabric.link(port("leaf1-0", 3), far);
  EXPECT_THAT(scrape_after(seconds(330)), testing::AllOf(HasSubstr(up + "1\n"), Not(HasSubstr("down_info"))));
}

TEST(LinkHistory, NamesACableOfFourPlanesOnceAndNoRing) {
  SimBench bench(sim::xdr_graph());
  LinkHistory history;
  history.update(take_snapshot(bench.engine, {}), {});
  for (unsigned chip = 1; chip <= 4; ++chip)
    bench.fabric.unlink(bench.port(fmt::format("MF0;leaf2:Q3400_RA/U{}", chip), 73));
  bench.fabric.unlink(bench.port("MF0;leaf3:Q3400_RA/U1", 145));
  EXPECT_EQ(std::ranges::count(history.update(take_snapshot(bench.engine, {}), {}).back().samples(), '\n'), 1);
}

TEST_F(CollectorTest, ADeadSwitchStaysAsZeroAndWhatIsBehindItIsUnknown) {
  scrape_after(seconds(1));
  for (const PortNumber number : {PortNumber{3}, PortNumber{4}}) fabric.unlink(port("leaf1-0", number));
  const std::string page = scrape_after(seconds(60));
  EXPECT_THAT(page, HasSubstr("switch_up" + labels("leaf1-0") + ",switch=\"leaf1-0\"} 0\n"));
  EXPECT_THAT(page, HasSubstr("switch_port_up" + labels("leaf1-0") + ",port=\"3\"} 0\n"));
  EXPECT_THAT(page, Not(HasSubstr("switch_port_up" + labels("leaf1-0") + ",port=\"1\"}")));
}

TEST_F(CollectorTest, ACableThatWasMovedIsNotDown) {
  fabric.unlink(port("leaf2-0", 1));
  scrape_after(seconds(1));
  fabric.unlink(port("node00003", 1));
  EXPECT_THAT(scrape_after(seconds(60)),
              HasSubstr("uplink=\"node00003 mlx5_0\",uplink_port=\"1\",uplink_type=\"CA\"} 1\n"));
  fabric.link(port("node00003", 1), port("leaf2-0", 1));
  EXPECT_THAT(scrape_after(seconds(330)), Not(HasSubstr("down_info")));
}

TEST_F(CollectorTest, NoticesAMovedLidWhoseNewHolderGivesAPlausibleNextReading) {
  set("node00003", 1, Counter::rcv_packets, 300);
  set("node00007", 1, Counter::rcv_packets, 301);
  scrape_after(seconds(1));
  const Lid taken = fabric.graph().node(node("node00003")).lid(1);
  set("node00003", 1, Counter::rcv_packets, 302);
  fabric.set_lid(port("node00003", 1), fabric.graph().node(node("node00007")).lid(1));
  fabric.set_lid(port("node00007", 1), taken);
  const std::string page = scrape_after(seconds(15));
  EXPECT_THAT(page, HasSubstr("hca_port_receive_packets_total" + labels("node00003") + ",port=\"1\"} 302\n"));
  EXPECT_THAT(page, HasSubstr("hca_port_receive_packets_total" + labels("node00007") + ",port=\"1\"} 301\n"));
}

TEST_F(CollectorTest, AManagerThatHangsShowsInTheNextSweep) {
  EXPECT_THAT(scrape_after(seconds(1)), HasSubstr("master_sms{fabric=\"ib:1\"} 1\n"));
  fabric.silence(node("node00000"), {.attribute = SmInfo::id});
  const std::string page = scrape_after(seconds(20));
  EXPECT_THAT(page, HasSubstr("master_sms{fabric=\"ib:1\"} 0\n"));
  EXPECT_THAT(page, HasSubstr(R"(kind="no_master_sm",severity="error"} 1)"));
}

TEST_F(CollectorTest, GivesTheCausesOfDiscardsWhereANodeHasThem) {
  options.watch.parts.counters = Parts::all().counters;
  set("leaf1-0", 2, Counter::head_of_queue_discards, 7);
  agent().remove_attribute(node("leaf1-0"), pma::rcv_error_details);
  agent().remove_attribute(node("leaf2-0"), pma::xmit_discard_details);
  const std::string page = scrape_after(seconds(20));
  EXPECT_THAT(page, HasSubstr("sw_hoq_lifetime_limit_discards_total" + labels("leaf1-0") + ",port=\"2\"} 7\n"));
  EXPECT_THAT(page, Not(HasSubstr("inactive_discards_total" + labels("leaf2-0"))));
  EXPECT_THAT(log, testing::IsEmpty());
}

TEST_F(CollectorTest, GzipUnpacksToThePage) {
  for (int sweep = 0; sweep < 3; ++sweep) {
    const std::string text = scrape_after(seconds(10));
    MetricsPage page = current_page();
    EXPECT_EQ(page.size(), text.size());
    while (!page.compress_some()) {
    }
    const std::string packed = page.whole();
    EXPECT_EQ(page.size(), packed.size());
    EXPECT_EQ(GzipReader(packed).read(text.size() + 1).value(), text);
  }
}

TEST(MetricFamily, GivesBackItsSamplesWhateverTheOrderAndSizeOfTheirLabels) {
  std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp): a fixed seed
  const auto sets = std::make_shared<LabelSets>();
  std::vector<std::pair<LabelSets::Id, std::string>> known;
  for (size_t each = 0; each < 1000; ++each) {
    const std::string text = metric_label("a", std::string(each == 500 ? 200'000 : random() % 300, 'x'));
    known.emplace_back(sets->add(text), text);
  }
  std::vector<MetricFamily> families{MetricFamily("m", "Help.", sets)};
  std::string expected(families[0].heading());
  for (uint64_t each = 0; each < 5000; ++each) {
    const auto& [id, text] = known[random() % known.size()];
    families[0].add(id, ~each >> each % 64);
    expected += fmt::format("m{{{}}} {}\n", text, ~each >> each % 64);
  }
  EXPECT_TRUE(MetricsPage({std::make_shared<std::vector<MetricFamily>>(families)}).whole() == expected);
}

TEST(MetricLabel, KeepsAnyBytesInsideItsQuotes) {
  EXPECT_EQ(metric_label("hca", R"(a"} 1 \)"), R"(hca="a\"} 1 \\")");
  EXPECT_EQ(metric_label("hca", "a\nb\x1b\xff é"), "hca=\"a?b?\uFFFD é\"");
}

TEST(ListenAddress, TakesNumericAddressesOnly) {
  EXPECT_EQ(to_string(ListenAddress{}), "127.0.0.1:9315");
  EXPECT_EQ(to_string(parse_listen_address(":80").value()), "0.0.0.0:80");
  EXPECT_EQ(to_string(parse_listen_address("localhost:0").value()), "127.0.0.1:0");
  EXPECT_EQ(to_string(parse_listen_address("[::1]:9315").value()), "[::1]:9315");
  for (const char* bad : {"", "9315", "127.0.0.1", "127.0.0.1:65536", "::1:9315", "[127.0.0.1]:1", "head:9315"}) {
    EXPECT_FALSE(parse_listen_address(bad)) << bad;
  }
}

}  // namespace
}  // namespace ibx
