#include "exporter/metrics_text.h"
#include "host/output.h"

namespace ibx::host {
namespace {

std::string place_labels(std::string_view device, std::optional<PortNumber> port) {
  return fmt::format(R"({},port="{}")", metric_label("device", device), port ? std::to_string(*port) : "");
}

void add_verdict(std::vector<MetricFamily>& all, const check::Verdict& verdict, int status) {
  all.emplace_back("infiniband_host_status", "The exit status: 0 fit, 1 findings, 3 not all could be checked.")
      .add("", static_cast<uint64_t>(status));
  all.emplace_back("infiniband_host_unchecked", "Things that could not be checked.").add("", verdict.unchecked.size());
  all.emplace_back("infiniband_host_ignored", "Findings that an ignore file covers.").add("", verdict.ignored.size());
  std::map<std::string, uint64_t> counts;
  for (const check::Finding& finding : verdict.findings) {
    const std::string kind =
        fmt::format(R"(kind="{}",severity="{}",)", to_string(finding.kind), to_string(severity_of(finding.kind)));
    if (finding.ends().empty()) ++counts[kind + place_labels("", std::nullopt)];
    for (const check::PlaceEnd* end : finding.ends()) ++counts[kind + place_labels(end->name.value_or(""), end->port)];
  }
  MetricFamily& findings = all.emplace_back("infiniband_host_findings", "What ibx host finds, by kind and place.");
  for (const auto& [labels, count] : counts) findings.add(labels, count);
}

void add_ports(std::vector<MetricFamily>& all, const Evidence& evidence) {
  all.emplace_back("infiniband_host_active_ports", "InfiniBand ports that are Active.").add("", evidence.active.size());
  MetricFamily& errors =
      all.emplace_back("infiniband_host_port_errors_total", "The counters that are judged, by file.");
  for (const auto& [adapter, port] : evidence.active) {
    for (size_t i = 0; i < host_counters.size(); ++i) {
      const auto& value = port->counters.at(i);
      if (!value) continue;
      errors.add(
          fmt::format(R"({},counter="{}")", place_labels(adapter->name, port->name.number), host_counters.at(i).file),
          *value);
    }
  }
}

}  // namespace

std::string metrics_text(const Evidence& evidence, const check::Verdict& verdict, int status) {
  std::vector<MetricFamily> all;
  add_verdict(all, verdict, status);
  add_ports(all, evidence);
  std::string text;
  for (const MetricFamily& family : all) text.append(family.heading()).append(family.samples());
  return text;
}

}  // namespace ibx::host
