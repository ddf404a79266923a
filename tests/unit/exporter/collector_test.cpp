#include "exporter/collector.h"

#include <gmock/gmock.h>

#include "base/text.h"
#include "exporter/http_server.h"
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
    std::vector<MetricFamilies> sources;
    collector->metrics().add_to(sources, loop.now());
    return MetricsPage(std::move(sources)).whole();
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

TEST_F(CollectorTest, GivesDataInBytesEvenPastSixtyFourBits) {
  set("leaf1-0", 2, Counter::xmit_data, 1000);
  set("node00003", 1, Counter::rcv_data, ~uint64_t{0});
  const std::string page = scrape_after(seconds(1));
  EXPECT_THAT(page, HasSubstr("switch_port_transmit_data_bytes_total" + labels("leaf1-0") + ",port=\"2\"} 4000\n"));
  EXPECT_THAT(page, HasSubstr("hca_port_receive_data_bytes_total" + labels("node00003") + ",port=\"1\"} 7.378"));
  EXPECT_THAT(page, HasSubstr("counter_saturated" + labels("node00003") + R"(,port="1",counter="PortRcvData"} 1)"));
  EXPECT_THAT(page, HasSubstr("hca_rate_bytes_per_second" + labels("node00003") + "} 12500000000\n"));
}

TEST_F(CollectorTest, ScrapesSendNothingAndSweepsKeepTheirBeat) {
  scrape_after(seconds(1));
  const sim::Tally before = fabric.tally();
  EXPECT_THAT(scrape_after(seconds(10)), HasSubstr("sweep_age_seconds{fabric=\"ib:1\"} 10.9"));
  EXPECT_EQ(fabric.tally().performance, before.performance);
  scrape_after(seconds(50));
  EXPECT_EQ(fabric.tally().performance, before.performance + 4 * bench_ports);
  EXPECT_EQ(fabric.tally().smps, before.smps);
}

TEST_F(CollectorTest, ASilentSwitchCostsOnlyItsOwnCountersAndIsLoggedOnce) {
  std::set<std::string> expected = series_in(scrape_after(seconds(1)));
  std::erase_if(expected, [&](const std::string& one) { return one.find("_total" + labels("leaf1-0")) != one.npos; });
  fabric.silence(node("leaf1-0"));
  const std::string page = scrape_after(std::chrono::minutes(11));
  EXPECT_EQ(series_in(page), expected);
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
