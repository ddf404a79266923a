#include "formats/snapshot/snapshot_part.h"

#include <algorithm>

#include <fmt/format.h>
#include "base/text.h"

namespace ibx::snapshot_format {

void PartWriter::put_name(std::string_view name) {
  put(static_cast<uint8_t>(name.size()));
  put_bytes(bytes_of(name));
}

void PartWriter::put_text(std::string_view text) {
  put_count(text.size());
  put_bytes(bytes_of(text));
}

void PartWriter::put_port(PortRef port) {
  put(port.node);
  put(port.port);
}

void PartWriter::put_route(const Route& route) {
  put(static_cast<uint8_t>(route.hops()));
  put_bytes(route.ports());
}

void PartWriter::put_failures(std::span<const Failure> failures) {
  put_count(failures.size());
  for (const Failure& failure : failures) {
    put_name(to_string(failure.kind));
    if (put_presence(failure.behind)) put_port(*failure.behind);
    if (put_presence(failure.node)) put(*failure.node);
    if (put_presence(failure.port)) put(*failure.port);
    if (put_presence(failure.route)) put_route(*failure.route);
    put_text(failure.attribute);
    put_text(failure.reason);
    if (!put_presence(failure.far_end)) continue;
    put(failure.far_end->guid);
    put(failure.far_end->port);
    if (put_presence(failure.far_end->description)) put_bytes(failure.far_end->description->bytes);
  }
}

bool PartReader::require(bool holds, std::string_view otherwise) {
  if (!holds && ok()) {
    fault_ = otherwise;
    take(left());
  }
  return holds;
}

std::optional<std::string_view> PartReader::fault() const {
  if (ok()) return std::nullopt;
  return fault_.empty() ? std::string_view("the data ends early") : fault_;
}

void PartReader::note_unknown(std::string what) {
  constexpr size_t most_unknowns = 256;
  if (require(unknowns_.size() < most_unknowns, "too much is unknown")) unknowns_.insert(std::move(what));
}

bool PartReader::afford(size_t bytes) {
  if (!require(bytes <= memory_left_, "the lists pass the limit on memory")) return false;
  memory_left_ -= bytes;
  return true;
}

size_t PartReader::get_count(size_t memory_each) {
  const size_t count = get<uint32_t>();
  return require(count <= left(), "a list is longer than the data") && afford(count * memory_each) ? count : 0;
}

bool PartReader::get_flag() {
  const auto flag = get<uint8_t>();
  require(flag <= 1, "a flag is neither 0 nor 1");
  return flag == 1;
}

std::string PartReader::get_name() {
  const Bytes name = take(get<uint8_t>());
  return {name.begin(), name.end()};
}

std::string PartReader::get_text() {
  const Bytes text = take(get_count(1));
  return {text.begin(), text.end()};
}

Duration PartReader::get_duration() {
  // The bound keeps the difference of any two times within 64 bits.
  constexpr int64_t bound = int64_t{1} << 62;
  const auto count = get<int64_t>();
  return Duration(require(-bound < count && count < bound, "a time is out of range") ? count : 0);
}

bool PartReader::require_port(const Graph& graph, PortRef port) {
  return require(port.node < graph.size() && port.port <= graph.node(port.node).port_count(),
                 "a node or port is named that does not exist");
}

PortRef PartReader::get_port(const Graph& graph) {
  const PortRef port{get<NodeIndex>(), get<PortNumber>()};
  require_port(graph, port);
  return port;
}

Route PartReader::get_route() {
  const size_t hops = get<uint8_t>();
  require(hops <= Route::max_hops, "a route is too long");
  Route route;
  for (const PortNumber port : take(hops)) route = route.then(port).value_or(route);
  return route;
}

Failure PartReader::get_failure(const Graph& graph, Failure::Step step) {
  Failure failure{.step = step};
  const std::string name = get_name();
  const auto kind = enumerator_named<Failure::Kind>(name, [](Failure::Kind each) { return to_string(each); });
  if (!kind) note_unknown(fmt::format("the meaning of the failure '{}'", printable_ascii(name)));
  // An unknown kind is read as `unreachable`, which keeps the failure and its reason but blames no node.
  failure.kind = kind.value_or(Failure::Kind::unreachable);
  if (get_flag()) failure.behind = get_port(graph);
  if (get_flag()) failure.node = get<NodeIndex>();
  if (get_flag()) failure.port = get<PortNumber>();
  if (get_flag()) failure.route = get_route();
  failure.attribute = get_text();
  failure.reason = get_text();
  if (get_flag()) {
    Failure::FarEnd far{get<Guid>(), get<PortNumber>()};
    if (get_flag()) far.description = get_attribute<NodeDescription>();
    if (const auto node = graph.find(far.guid)) require_port(graph, {*node, far.port});
    failure.far_end = far;
  }
  const bool may_lack_node = step == Failure::Step::discovery || failure.kind == Failure::Kind::not_run;
  require(failure.node || may_lack_node, "a failure names no node");
  if (failure.node && require_port(graph, failure.at()) && failure.kind == Failure::Kind::duplicate_guid) {
    require_port(graph, {*failure.node, graph.node(*failure.node).info.get(NodeInfo::local_port)});
  }
  return failure;
}

std::vector<Failure> PartReader::get_failures(const Graph& graph, Failure::Step step) {
  std::vector<Failure> failures;
  for (size_t count = get_count(sizeof(Failure)); count > 0 && ok(); --count) {
    failures.push_back(get_failure(graph, step));
  }
  if (step == Failure::Step::discovery) return failures;
  require(std::ranges::is_sorted(failures, {}, &Failure::at), "the failures are out of order");
  require(failures.size() == 1 || std::ranges::count(failures, Failure::Kind::not_run, &Failure::kind) == 0,
          "a step that was not run has other failures");
  return failures;
}

}  // namespace ibx::snapshot_format
