#include <cstring>

#include "applets/acme/answers.h"
#include "base/text.h"

namespace ibx::applets::acme {
namespace {

std::string_view counter_label(size_t index) {
  constexpr std::array<std::string_view, acm::counter_count> labels{
      "Error Count",      "Resolve Count",     "No Data",          "Addr Query Count",
      "Addr Cache Count", "Route Query Count", "Route Cache Count"};
  return index < labels.size() ? labels[index] : "Unknown";
}

// As in ib_acme, the status is that of the last connection or path. A broken connection fails the whole run.
class StockAnswers final : public Answers {
 public:
  StockAnswers(Output& out, bool counters_in_column) : out_(out), counters_in_column_(counters_in_column) {}

  void service(const std::string& name) override {
    service_ = without_controls(name);
    service_is_named_ = false;
    status_ = 0;
  }

  void unreachable(int error_number) override {
    out_.print("{},unable to contact service: {}\n", service_, std::strerror(error_number));
    status_ = error_number;
  }

  void path(const PathAnswer& answer) override {
    if (!std::exchange(service_is_named_, true)) out_.print("Service: {}\n", service_);
    out_.print("Destination: {}\n", without_controls(answer.destination));
    if (answer.source) out_.print("Source: {}\n", without_controls(*answer.source));
    if (!answer.mistake.empty()) out_.print("{}\n", without_controls(answer.mistake));
    for (const int error : answer.errors) {
      out_.print("ib_acm_resolve_{} failed: {}\n", answer.kind, std::strerror(error));
    }
    if (answer.found) print_resolution(*answer.found);
    if (answer.verification == 0) {
      out_.write("SA verification: success\n");
    } else if (answer.verification) {
      out_.print("SA verification: failed {}\n", std::strerror(*answer.verification));
    }
    out_.write("\n");
    status_ = answer.found && answer.verification.value_or(0) == 0 ? 0 : status_failed;
  }

  void counters(const CounterAnswer& answer) override {
    if (answer.values && counters_in_column_) return print_column(*answer.values);
    if (answer.values) return print_row(*answer.values);
    const char* why = std::strerror(answer.values.error().error_number);
    if (answer.source) out_.print("ib_acm_query_perf failed: {}\n", why);
    out_.print("{}: Failed to query perf data: {}\n", service_, why);
  }

  void endpoint(unsigned index, const acm::EndpointInfo& endpoint) override {
    if (!std::exchange(has_endpoint_heading_, true)) out_.write("svc,guid,port,pkey,ep_index,prov,addr_0,addresses\n");
    out_.print("{},{},{},{:#06x},{},{}", service_, to_string(endpoint.node_guid), endpoint.port, endpoint.pkey, index,
               without_controls(endpoint.provider));
    for (const std::string& address : endpoint.addresses) out_.print(",{}", without_controls(address));
    out_.write("\n");
  }

  void no_endpoint(unsigned index) override { out_.print(" Endpoint {} is not available\n", index); }
  void broken(int /*error_number*/) override { broke_ = true; }

  int finish() override {
    if (broke_) status_ = status_failed;
    out_.print("return status {:#x}\n", static_cast<uint32_t>(status_));
    return static_cast<uint8_t>(status_);
  }

 private:
  void print_resolution(const acm::Resolution& found) {
    if (found.chosen_source) out_.print("Source: {}\n", without_controls(to_string(*found.chosen_source)));
    const PathRecord& path = found.path;
    out_.print("Path information\n  dgid: {}\n  sgid: {}\n  dlid: {}\n  slid: {}\n",
               to_string(path.get(PathRecord::dgid)), to_string(path.get(PathRecord::sgid)),
               raw(path.get(PathRecord::dlid)), raw(path.get(PathRecord::slid)));
    out_.print("  flow label: {:#x}\n  hop limit: {}\n  tclass: {}\n  reversible: {:d}\n  pkey: {:#x}\n",
               path.get(PathRecord::flow_label), path.get(PathRecord::hop_limit), path.get(PathRecord::traffic_class),
               path.get(PathRecord::reversible), path.get(PathRecord::pkey));
    out_.print("  sl: {}\n  mtu: {}\n  rate: {}\n  packet lifetime: {}\n", path.get(PathRecord::sl),
               path.get(PathRecord::mtu), path.get(PathRecord::rate), path.get(PathRecord::lifetime));
  }

  void print_row(const std::vector<uint64_t>& values) {
    if (!std::exchange(has_counter_heading_, true)) {
      out_.write("svc");
      for (size_t i = 0; i < values.size(); ++i) out_.print(",{}", counter_label(i));
      out_.write("\n");
    }
    out_.write(service_);
    for (const uint64_t value : values) out_.print(",{}", value);
    out_.write("\n");
  }

  void print_column(const std::vector<uint64_t>& values) {
    out_.print("{}\n", service_);
    for (size_t i = 0; i < values.size(); ++i) out_.print("{} : {}\n", counter_label(i), values[i]);
  }

  Output& out_;
  bool counters_in_column_;
  std::string service_;
  bool service_is_named_ = false, has_counter_heading_ = false, has_endpoint_heading_ = false;
  int status_ = 0;
  bool broke_ = false;
};

}  // namespace

std::unique_ptr<Answers> stock_answers(Output& out, bool counters_in_column) {
  return std::make_unique<StockAnswers>(out, counters_in_column);
}

}  // namespace ibx::applets::acme
