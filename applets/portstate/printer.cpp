#include "applets/portstate/printer.h"

namespace ibx::applets::portstate {
namespace {

std::string status_text(const PortStatus& status) {
  return fmt::format("{}, {}{}", to_string(status.state), to_string(status.physical_state),
                     status.rate ? ", " + to_string(*status.rate) : "");
}

std::string change_text(const PortChange& change, std::string_view action, bool is_dry_run) {
  std::string before = status_text(change.before);
  if (action.empty()) return before;
  if (!change.sent) return fmt::format("{} (already {}d)", before, action);
  if (is_dry_run) return fmt::format("{} (would {})", before, action);
  if (!change.after) return fmt::format("{} -> unknown: {} was sent, and the route is cut", before, action);
  return fmt::format("{} -> {}", before, status_text(*change.after));
}

void write_status(JsonWriter& json, const std::optional<PortStatus>& status) {
  if (!status) return json.value(nullptr);
  const auto object = json.object();
  json.member("state", to_string(status->state));
  json.member("physical_state", to_string(status->physical_state));
  json.member("rate", status->rate ? std::optional(to_string(*status->rate)) : std::nullopt);
}

}  // namespace

void write_text(Output& out, const Outcome& outcome, std::string_view action, bool is_dry_run) {
  out.print("\"{}\" port {} (route {}): {}\n", outcome.at.name.value(), outcome.at.port.value(),
            to_string(outcome.route), change_text(outcome.change, action, is_dry_run));
  if (outcome.far_end) out.print("  far end: {}\n", to_string(*outcome.far_end));
}

void write_json(JsonWriter& json, const Outcome& outcome, std::string_view action, bool is_dry_run) {
  json.member("node", outcome.at.name);
  json.member("guid", outcome.at.guid);
  json.member("port", outcome.at.port);
  json.member("route", to_string(outcome.route));
  json.member("used_other_end", outcome.used_other_end);
  ibx::write_json(json.key("far_end"), outcome.far_end);
  json.member("action", action.empty() ? std::nullopt : std::optional(action));
  json.member("changed", outcome.change.sent && !is_dry_run);
  write_status(json.key("before"), outcome.change.before);
  write_status(json.key("after"), outcome.change.after);
}

}  // namespace ibx::applets::portstate
