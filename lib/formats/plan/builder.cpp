#include "formats/plan/builder.h"

#include <algorithm>
#include <set>

#include "base/text.h"
#include "model/graph.h"
#include "model/naming/host_name.h"

namespace ibx {
namespace {

Baseline::Member member_called(std::string_view cell, const WrittenPort& port) {
  const std::string name = without_controls(cell);
  if (const auto guid = guid_in_cell(name)) return {name, guid};
  if (!port.chip.empty() && name.find('/') == std::string::npos) return {name + port.chip, {}, name};
  const std::string adapter = without_controls(port.adapter);
  if (adapter.empty() || is_factory_description(adapter) || name.ends_with(" " + adapter)) return {name};
  const auto whole = parse_adapter_name(adapter);
  const bool is_description = whole && (is_adapter_device_name(whole->adapter) ||
                                        name_key(whole->host) == name_key(name.substr(0, name.find('.'))));
  return {is_description ? adapter : name + " " + adapter, {}, name};
}

}  // namespace

void PassedOver::add(size_t line, std::string_view text) {
  if (count_++ < most_shown) shown_.push_back(fmt::format("line {} '{}'", line, excerpt_of(text)));
}

void PassedOver::tell(std::vector<std::string>& notes, std::string_view table, std::string_view as) const {
  if (count_ == 0) return;
  notes.push_back(fmt::format("{}: passed over {} as {}: {}{}", table, count_of(count_, "row"), as, join(shown_, ", "),
                              count_ > most_shown ? ", ..." : ""));
}

void PlanBuilder::begin_table(std::string name) {
  tables_.push_back(std::move(name));
  tally_ = {};
}

void PlanBuilder::end_table(std::string_view layout) {
  notes().push_back(fmt::format("{}: read {}{}, with {}", tables_.back(), count_of(tally_.cables, "cable"),
                                tally_.spare_ports == 0 ? "" : " and " + count_of(tally_.spare_ports, "spare port"),
                                layout));
  tally_.second_rates.tell(notes(), tables_.back(), "repeats of a cable with another rate");
}

Result<> PlanBuilder::add_row(std::span<const WrittenEnd> ends, RateFloor rate, size_t line) {
  if (plan_.cables.size() + plan_.spare_ports.size() + plan_.labelled_rows.size() == Baseline::max_plan_cables) {
    return fail("too large: the limit is {} cables", Baseline::max_plan_cables);
  }
  Baseline::LabelledRow row{.rate = rate};
  for (const WrittenEnd& end : ends) row.ends.push_back({IBX_TRY(place_of(end)), end.port.label});
  const auto labelled = std::ranges::find_if(row.ends, [](const auto& end) { return !end.label.empty(); });
  if (labelled != row.ends.end()) {
    std::vector<std::string> places;
    for (const auto& end : row.ends) {
      if (!end.label.empty())
        places.push_back(fmt::format("'{}' of \"{}\"", end.label, plan_.members[end.at.node].name));
    }
    add_unread_row(line, fmt::format("no port number is known for the label {}", join(places, " or ")));
    row.why_unread = plan_.unread_rows.back();
    plan_.labelled_rows.push_back(std::move(row));
    ++(ends.size() == 1 ? tally_.spare_ports : tally_.cables);
    return {};
  }
  if (ends.size() == 2) return add_cable({row.ends[0].at, row.ends[1].at, rate}, line);
  plan_.spare_ports.push_back(row.ends[0].at);
  ++tally_.spare_ports;
  return {};
}

void PlanBuilder::add_unread_row(size_t line, std::string_view why) {
  plan_.unread_rows.push_back(fmt::format("{}:{}: {}", tables_.back(), line, why));
}

Result<> PlanBuilder::add_cable(Baseline::Cable cable, size_t line) {
  if (cable.b < cable.a) std::swap(cable.a, cable.b);
  if (cable.a == cable.b) return fail("{} leads to itself", text_of(cable.a));
  // Many plans list each cable from both of its ends.
  const auto [listed, is_new] =
      listed_.try_emplace({cable.a, cable.b}, Listing{plan_.cables.size(), tables_.size() - 1, line});
  if (is_new) {
    plan_.cables.push_back(cable);
    ++tally_.cables;
  }
  RateFloor& rate = plan_.cables[listed->second.cable].rate;
  if (!rate.is_stated()) rate = cable.rate;
  if (cable.rate.is_stated() && cable.rate != rate) tally_.second_rates.add(line, to_string(cable.rate));
  return {};
}

Result<PortRef> PlanBuilder::place_of(const WrittenEnd& end) {
  Baseline::Member member = member_called(end.node, end.port);
  const auto [known, is_new] = by_key_.try_emplace(name_key(member.name), plan_.members.size());
  if (is_new) {
    if (plan_.members.size() == max_nodes) return fail("too large: the limit is {} nodes", max_nodes);
    is_one_node_.push_back(member.guid.has_value());
    plan_.members.push_back(std::move(member));
  }
  if (end.port.number > most_adapter_ports) is_one_node_[known->second] = true;
  if (end.counts_adapters) plan_.members[known->second].counts_adapters = true;
  return PortRef{known->second, end.port.number};
}

std::string PlanBuilder::text_of(PortRef end) const {
  return fmt::format("\"{}\" port {}", plan_.members[end.node].name, std::max<PortNumber>(end.port, 1));
}

Result<Baseline> PlanBuilder::finish() {
  std::map<PortRef, Listing> used_on;
  for (const Baseline::Cable& cable : plan_.cables) {
    const Listing& listing = listed_.at({cable.a, cable.b});
    for (const PortRef end : {cable.a, cable.b}) {
      const auto [first, is_new] = used_on.try_emplace(end, listing);
      if (is_new || !is_one_node_[end.node] || end.port == 0) continue;
      const size_t table = first->second.table;
      return fail("{}:{}: {} already has another cable, on line {}{}", tables_[listing.table], listing.line,
                  text_of(end), first->second.line, table == listing.table ? "" : " of " + tables_[table]);
    }
  }
  drop_used_spare_ports(plan_);
  return std::move(plan_);
}

void drop_used_spare_ports(Baseline& plan) {
  if (plan.spare_ports.empty()) return;
  std::set<PortRef> taken;
  for (const Baseline::Cable& cable : plan.cables) taken.insert({cable.a, cable.b});
  std::erase_if(plan.spare_ports, [&](PortRef port) { return !taken.insert(port).second; });
}

}  // namespace ibx
