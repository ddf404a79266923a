#include "host/output.h"

#include <algorithm>

#include "base/text.h"
#include "check/verdict_output.h"
#include "report/colour.h"

namespace ibx::host {
namespace {

std::string_view in_brief(check::Kind kind) {
  using enum check::Kind;
  constexpr auto words = std::to_array<std::pair<check::Kind, std::string_view>>({
      {missing_driver, "no driver"},
      {missing_device_file, "no dev file"},
      {inactive_link, "inactive"},
      {missing_link, "down"},
      {narrow_link, "narrow"},
      {slow_link, "slow"},
      {slow_pcie, "slow PCIe"},
      {link_went_down, "flapped"},
      {new_errors, "errors"},
      {error_counters, "errors"},
      {missing_adapter, "missing"},
      {wrong_firmware, "firmware"},
      {mixed_firmware, "firmware"},
      {mixed_pkeys, "P_Keys"},
      {ipoib_down, "no IPoIB"},
      {transport_retries, "retries"},
      {slow_receiver, "RNR NAKs"},
  });
  const auto* found = std::ranges::find_if(words, [kind](const auto& row) { return row.first == kind; });
  return found != words.end() ? found->second : to_string(kind);
}

// "mlx5_3:1 down". A long name goes last, so that what is wrong is never cut off.
std::string heading_of(const check::Finding& finding) {
  constexpr size_t shown_by_sinfo = 20;
  const std::string_view what = in_brief(finding.kind);
  const auto ends = finding.ends();
  if (ends.empty())
    return fmt::format("IB {} {}", finding.kind == check::Kind::missing_link ? "port" : "adapter", what);
  std::string place = ends.front()->name.value_or("");
  if (place.starts_with("0000:")) place.erase(0, place.find(':') + 1);  // as lspci does
  if (ends.front()->port) place += fmt::format(":{}", *ends.front()->port);
  const std::string heading = place.size() + what.size() < shown_by_sinfo ? fmt::format("{} {}", place, what)
                                                                          : fmt::format("{} {}", what, place);
  return ends.size() == 1 ? heading : fmt::format("{}, and {}", heading, count_of(ends.size() - 1, "other"));
}

void write_pcie_rate(JsonWriter& json, const std::optional<PcieRate>& rate) {
  if (!rate) return json.value(nullptr);
  const auto object = json.object();
  json.member("gigatransfers", rate->gigatransfers);
  json.member("lanes", rate->lanes);
}

void write_port(JsonWriter& json, const Evidence& evidence, const HostPort& port) {
  const auto object = json.object();
  json.member("port", port.name.number);
  json.member("state", to_string(port.state));
  json.member("spare", evidence.is_spare(port));
  json.member("rate", port.link_up() && port.rate.known() ? std::optional(to_string(port.rate)) : std::nullopt);
  const auto counters = json.key("counters").object();
  for (size_t i = 0; i < host_counters.size(); ++i) json.member(host_counters.at(i).file, port.counters.at(i));
}

void write_adapter(JsonWriter& json, const Evidence& evidence, const Adapter& adapter) {
  const auto object = json.object();
  json.member("name", adapter.name);
  json.member("pci_address", adapter.pci_address.empty() ? std::nullopt : std::optional(adapter.pci_address));
  json.member("board_id", adapter.model.board_id);
  json.member("firmware", adapter.model.firmware);
  {
    const auto links = json.key("pcie").array();
    for (const PcieLink& link : adapter.pcie) {
      const auto one = json.object();
      json.member("upper", link.upper);
      json.member("lower", link.lower);
      write_pcie_rate(json.key("current"), link.current);
      write_pcie_rate(json.key("possible"), link.possible);
    }
  }
  const auto ports = json.key("ports").array();
  for (const HostPort& port : adapter.ports) write_port(json, evidence, port);
}

}  // namespace

void write_text(Output& out, const Evidence& evidence, const check::Verdict& verdict) {
  const Inventory& inventory = evidence.inventory;
  out.print("{}: {}, {}\n", Painter(out)(Style::bold, inventory.host_name),
            count_of(inventory.adapters.size(), "adapter"), count_of(evidence.active.size(), "Active port"));
  std::map<std::string_view, std::vector<std::string>> passed_over;
  for (const OtherDevice& device : inventory.others) passed_over[device.reason].push_back(device.name);
  for (const Adapter& adapter : inventory.adapters) {
    for (const HostPort& port : adapter.ports) {
      if (evidence.is_spare(port)) passed_over["spare"].push_back(to_string(port.name));
    }
  }
  for (const auto& [reason, names] : passed_over)
    out.print("not judged ({}): {}\n", reason, without_controls(some_of(names)));
  check::write_findings(out, inventory.host_name, verdict);
}

std::string one_line(const Evidence& evidence, const check::Verdict& verdict, RunOutcome status) {
  if (status == RunOutcome::incomplete)
    return without_controls("IB unknown: could not check " + verdict.unchecked.front().message);
  if (verdict.findings.empty()) {
    return fmt::format("{}: {}", check::summary_text(verdict), count_of(evidence.active.size(), "Active port"));
  }
  const check::Finding& worst = verdict.findings.front();
  const size_t more = verdict.findings.size() - 1;
  return without_controls(fmt::format("{}: {}{}", heading_of(worst), worst.problem,
                                      more == 0 ? "" : fmt::format("; {}", count_of(more, "more finding"))));
}

void write_json(Output& out, const Evidence& evidence, const check::Verdict& verdict) {
  FabricsDocument document(out);
  JsonWriter& json = document.fabric(evidence.inventory.host_name);
  json.member("source", "sysfs");
  check::write_json(json, verdict);
  const auto adapters = json.key("adapters").array();
  for (const Adapter& adapter : evidence.inventory.adapters) write_adapter(json, evidence, adapter);
}

}  // namespace ibx::host
