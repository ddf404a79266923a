#include "report/failures.h"

#include <map>

namespace ibx {
namespace {

std::string route_note(const std::optional<Route>& route) {
  return route ? fmt::format(" (route {})", to_string(*route)) : "";
}

std::string describe_in_discovery(const Failure& failure, const LinkEnds& ends) {
  const Graph& graph = ends.graph();
  const NodeNameMap& names = ends.names();
  const auto label = [&](NodeIndex index) { return to_string(ends.at({index, 0})); };
  const std::string near = failure.behind ? to_string(ends.at(*failure.behind)) : "";
  if (failure.kind == Failure::Kind::link_changed && failure.behind) {
    return fmt::format("the link from {}{}{}: {}", near,
                       failure.far_end ? " to " + to_string(ends.marked(end_of(*failure.far_end, names))) : "",
                       route_note(failure.route), failure.reason);
  }
  // Such a failure is of the source as a whole.
  if (!failure.route && !failure.behind && !failure.node) return failure.reason;
  const bool duplicate = failure.kind == Failure::Kind::duplicate_guid;
  std::string who = failure.node && !failure.route ? label(*failure.node) : "the local node";
  if (failure.behind) {
    const bool has_name = failure.node && !duplicate && !name_of(graph.node(*failure.node), names).empty();
    who = fmt::format("{} behind {}", has_name ? label(*failure.node) : "the node", near);
  }
  who += route_note(failure.route);
  if (duplicate && failure.node) {
    const Node& first = graph.node(*failure.node);
    return fmt::format("duplicate GUID: {} has {}, as does {}{}; {}", who, to_string(first.guid()),
                       label(*failure.node), failure.route ? route_note(first.route) : "", failure.reason);
  }
  return fmt::format("{}: {}{}: {}", who, failure.attribute,
                     failure.port ? fmt::format(" of port {}", *failure.port) : "", failure.reason);
}

void write_failure(JsonWriter& json, const Failure& failure, const LinkEnds& ends) {
  const Graph& graph = ends.graph();
  const NodeNameMap& names = ends.names();
  LinkEnd asked;
  if (failure.far_end) asked = end_of(*failure.far_end, names);
  if (failure.node) asked = LinkEnd::at(graph, failure.at(), names);
  asked.port = failure.port;
  const auto object = json.object();
  json.member("step", to_string(failure.step));
  json.member("kind", to_string(failure.kind));
  json.member("node", failure.node ? graph.node(*failure.node).known_description() : std::nullopt);
  write_members(json, asked);
  write_described_end(json.key("behind"), graph, failure.behind, names);
  json.member("route", failure.route ? std::optional(to_string(*failure.route)) : std::nullopt);
  json.member("attribute", failure.attribute.empty() ? std::nullopt : std::optional(failure.attribute));
  json.member("message", describe(failure, ends));
}

}  // namespace

std::string describe(const Failure& failure, const Graph& graph, const NodeNameMap& names) {
  return describe(failure, LinkEnds(graph, names));
}

std::string describe(const Failure& failure, const LinkEnds& ends) {
  if (failure.kind == Failure::Kind::not_run) return failure.reason;
  if (failure.step == Failure::Step::discovery) return describe_in_discovery(failure, ends);
  const LinkEnd end = ends.at(failure.at());
  return fmt::format("cannot read {} of {}{}: {}",
                     failure.attribute.empty() ? fmt::format("the {}", to_string(failure.step)) : failure.attribute,
                     to_string(end), end.lid.value_or(Lid{}) == Lid{} ? "" : fmt::format(" (LID {})", raw(*end.lid)),
                     failure.reason);
}

std::vector<std::vector<const Failure*>> group_by_cause(std::span<const Failure* const> failures) {
  std::vector<std::vector<const Failure*>> groups;
  std::map<std::pair<Failure::Step, std::string_view>, size_t> places;
  for (const Failure* failure : failures) {
    const bool is_ours = failure->kind == Failure::Kind::no_key || failure->kind == Failure::Kind::limited_member;
    const size_t place =
        is_ours ? places.try_emplace({failure->step, failure->reason}, groups.size()).first->second : groups.size();
    if (place == groups.size()) groups.emplace_back();
    groups[place].push_back(failure);
  }
  return groups;
}

std::vector<std::vector<const Failure*>> group_by_cause(std::span<const Failure> failures) {
  std::vector<const Failure*> all;
  for (const Failure& failure : failures) all.push_back(&failure);
  return group_by_cause(all);
}

std::string describe(std::span<const Failure* const> alike, const LinkEnds& ends) {
  const std::string first = describe(*alike.front(), ends);
  return alike.size() == 1 ? first : fmt::format("{}; the same for {} more", first, alike.size() - 1);
}

std::vector<std::string> describe_failures(const Snapshot& snapshot, const NodeNameMap& names) {
  std::vector<std::string> messages;
  const LinkEnds ends(snapshot.graph(), names);
  for (const auto& alike : group_by_cause(snapshot.failures())) messages.push_back(describe(alike, ends));
  return messages;
}

void write_json_failures(JsonWriter& json, const Snapshot& snapshot, const NodeNameMap& names) {
  const auto failures = json.key("failures").array();
  const LinkEnds ends(snapshot.graph(), names);
  for (const Failure* failure : snapshot.failures()) write_failure(json, *failure, ends);
}

LinkEnd end_of(const Failure::FarEnd& far, const NodeNameMap& names) {
  std::string name = names.name_of(far.guid, far.description.value_or(NodeDescription()).text());
  return {name.empty() ? std::nullopt : std::optional(std::move(name)), far.guid, far.port};
}

std::vector<std::string> RepeatFilter::new_among(const std::vector<std::string>& messages) {
  std::vector<std::string> fresh;
  const std::set<std::string> before = std::exchange(last_, {});
  for (const std::string& message : messages) {
    if (last_.insert(message).second && !before.contains(message)) fresh.push_back(message);
  }
  return fresh;
}

}  // namespace ibx
