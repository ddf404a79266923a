#include "history/accepted_output.h"

#include "base/text.h"
#include "check/verdict_output.h"
#include "history/acceptance.h"

namespace ibx::history {
namespace {

std::string size_text(const AcceptedFabric& fabric) {
  const Baseline& cabling = fabric.cabling;
  return fmt::format("{}, {}, {}", count_of(cabling.members.size(), "node"),
                     count_of(cabling.cables.size() + cabling.labelled_rows.size(), "link"),
                     count_of(fabric.managers.size(), "subnet manager"));
}

// A first acceptance would only list the fabric.
std::vector<AcceptedChange> changes_of(const Acceptance& acceptance) {
  if (acceptance.before.types.empty()) return {};
  return changes_between(acceptance.before, acceptance.after, acceptance.names);
}

void write_size(JsonWriter& json, const AcceptedFabric& fabric, std::optional<WallTime> time) {
  json.member("accepted", time);
  json.member("node_count", fabric.cabling.members.size());
  json.member("link_count", fabric.cabling.cables.size() + fabric.cabling.labelled_rows.size());
}

}  // namespace

void write_text(Output& out, const Acceptance& acceptance) {
  const std::string name = without_controls(acceptance.after.name);
  const std::vector<AcceptedChange> changes = changes_of(acceptance);
  if (!acceptance.before.types.empty()) {
    out.print("{}: {} from what was accepted at {}\n", name,
              changes.empty() ? "no change" : count_of(changes.size(), "change"), to_string(acceptance.before.time));
  }
  for (const AcceptedChange& change : changes) {
    out.print("  {} {} {}\n", raw(change.sign), change.what, without_controls(change.text));
  }
  const check::Verdict& objections = acceptance.objections;
  if (!objections.findings.empty() || !objections.unchecked.empty()) check::write_findings(out, name, objections);
  out.print("{}: {}\n", name, acceptance.is_done ? "accepted " + size_text(acceptance.after) : "not accepted");
}

void write_json(JsonWriter& json, const Acceptance& acceptance) {
  using enum AcceptedChange::Sign;
  write_size(json, acceptance.after, acceptance.is_done ? std::optional(acceptance.after.time) : std::nullopt);
  {
    const auto list = json.key("changes").array();
    for (const AcceptedChange& change : changes_of(acceptance)) {
      const auto object = json.object();
      json.member("change", change.sign == added ? "added" : change.sign == removed ? "removed" : "changed");
      json.member("what", change.what);
      json.member("message", change.text);
    }
  }
  check::write_findings(json, acceptance.objections);
}

void write_contents(Output& out, const AcceptedFabric& fabric) {
  out.print("{}: {}, accepted at {}\n", without_controls(fabric.name), size_text(fabric), to_string(fabric.time));
  for (const AcceptedManager& manager : fabric.managers) {
    out.print("  manager {}\n", without_controls(manager_text(fabric, manager)));
  }
  for (const Baseline::Cable& cable : fabric.cabling.cables)
    out.print("  {}\n", without_controls(cable_text(fabric, cable)));
  for (const Baseline::LabelledRow& row : fabric.cabling.labelled_rows) {
    std::vector<std::string> ends;
    for (const auto& [at, label] : row.ends) {
      ends.push_back(to_string(accepted_end(fabric, at)) + (label.empty() ? "" : " port " + label));
    }
    out.print("  {}\n", without_controls(join(ends, " <-> ")));
  }
}

void write_contents(JsonWriter& json, const AcceptedFabric& fabric) {
  write_size(json, fabric, fabric.time);
  {
    const auto list = json.key("managers").array();
    for (const AcceptedManager& manager : fabric.managers) {
      const auto object = json.object();
      write_members(json, accepted_end(fabric, manager.at));
      json.member("priority", manager.priority);
      json.member("state", manager.is_master ? "master" : "standby");
    }
  }
  const auto list = json.key("links").array();
  for (const Baseline::Cable& cable : fabric.cabling.cables) {
    const auto object = json.object();
    json.member("rate", cable.rate.is_stated() ? std::optional(to_string(cable.rate)) : std::nullopt);
    const auto ends = json.key("ends").array();
    for (const PortRef end : {cable.a, cable.b}) ibx::write_json(json, accepted_end(fabric, end));
  }
}

}  // namespace ibx::history
