// Repeated discoveries and sweeps of a small fabric whose replies the input corrupts, and the metrics of each.
#include <fuzzer/FuzzedDataProvider.h>

#include <cstdlib>
#include <set>

#include "applets/perfquery/port_selection.h"
#include "base/text.h"
#include "collect/watch.h"
#include "exporter/port_metrics.h"
#include "node/pma_client.h"
#include "report/failures.h"
#include "support/counter_bench.h"
#include "support/random_fabric.h"

namespace {

// Prometheus refuses a page with a broken line, and a series that comes twice.
void check_metrics_of(const ibx::Watch& watch) {
  const auto families = ibx::port_metrics(watch.snapshot(), {});
  std::set<std::string> series;
  for (const ibx::MetricFamily& family : families) {
    const std::string samples = family.samples();
    if (samples.size() != family.size()) std::abort();
    for (const std::string_view line : ibx::split(samples, '\n')) {
      if (line.empty()) continue;
      if (!line.starts_with("infiniband_") || !series.emplace(line.substr(0, line.rfind(' '))).second) std::abort();
    }
  }
}

void query_one_node(ibx::CounterBench& bench, uint8_t attribute_id) {
  using namespace ibx;
  const PmaAttribute* attribute = pma::find(attribute_id);
  Result<PmaClient> client = PmaClient::open(bench.engine, {bench.lid("s0")}, 1);
  if (attribute == nullptr || !client) return;
  const Result<PortPlan> plan = applets::perfquery::plan_selection(*client, {{all_ports}, true});
  const Result<const PmaAttribute*> layout = client->layout_of(*attribute, 1);
  if (!plan || !layout) return;
  if (const auto sum = client->read_sum(**layout, plan->ports)) shown_values(**layout, *sum, client->capabilities());
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace ibx;
  FuzzedDataProvider input(data, size);
  CounterBench bench(switch_torus(1, 3));
  bench.agent().set_capabilities({sim::PerformanceAgent::modern.bits & input.ConsumeIntegral<uint32_t>()});
  const bool spare_smps = input.ConsumeBool();
  const auto attribute_id = input.ConsumeIntegral<uint8_t>();
  unsigned to_spare = input.ConsumeIntegral<uint8_t>();
  bench.fabric.faults().tamper = [&](const sim::Delivery& request, sim::Message& reply) {
    if (spare_smps && is_smp(request.mad.get(Mad::mad_class))) return true;
    if (input.remaining_bytes() == 0 || to_spare-- > 0) return true;
    to_spare = input.ConsumeIntegralInRange(0U, 15U);
    for (unsigned edits = input.ConsumeIntegralInRange(0U, 7U); edits > 0; --edits) {
      reply[input.ConsumeIntegralInRange<size_t>(0, reply.size() - 1)] = input.ConsumeIntegral<uint8_t>();
    }
    const auto fate = input.ConsumeIntegral<uint8_t>();
    if (fate == 1) reply.resize(input.ConsumeIntegralInRange<size_t>(Mad::header_size, reply.size()));
    if (fate == 2) std::fill(reply.begin() + Mad::header_size, reply.end(), 0xff);
    if (fate == 3) bench.fabric.silence(request.at.node);
    return fate != 4;
  };

  const auto options = WatchOptions{{standard_counters | error_detail_counters}}.for_long_runs();
  Watch watch(bench.engine, "fuzz", options);
  for (int round = 0; round < 4; ++round) {
    wait_for<bool>(bench.loop, [&](auto done) { watch.update([done] { done(true); }); });
    const CounterSweep& sweep = *watch.snapshot().counters;
    if (sweep.complete() && sweep.ports.size() != sweep.linked_ports) std::abort();
    for (const Failure& failure : sweep.failures) {
      describe(failure, watch.snapshot().graph(), {});
    }
    if (!sweep.ports.empty()) check_metrics_of(watch);
    if (round == 1) bench.loop.run_for(options.rediscover_every);
  }
  query_one_node(bench, attribute_id);
  return 0;
}
