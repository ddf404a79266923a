#include "applets/ibtracert/path_printer.h"

#include "model/naming/names.h"

namespace ibx::applets::ibtracert {
namespace {

std::string_view type_word(const Node& node) {
  if (node.is_switch()) return "switch";
  return node.type() == NodeType::router ? "router" : "ca";
}

}  // namespace

std::string PathPrinter::lids_and_name(PortRef port) const {
  const Node& node = graph_.node(port.node);
  const unsigned base = raw(node.lid(port.port));
  return fmt::format("lid {}-{} \"{}\"", base, base + (1U << node.lmc(port.port)) - 1, name_of(node, names_));
}

void PathPrinter::print_end(std::string_view heading, PortRef port) const {
  const Node& node = graph_.node(port.node);
  const PortNumber number = node.is_switch() ? 0 : port.port;
  if (brief_) return out_.print("{} {{{}}}[{}]\n", heading, to_string(node.guid()), number);
  out_.print("{} {} {{{}}} portnum {} {}\n", heading, type_word(node), to_string(node.guid()), number,
             lids_and_name(port));
}

void PathPrinter::print_hops(const routing::Path& path) const {
  using routing::PathEnd;
  std::span<const routing::Hop> hops = path.hops;
  const bool stops_early =
      path.end == PathEnd::no_entry || path.end == PathEnd::unread_table || path.end == PathEnd::inactive_link;
  if (stops_early && !hops.empty()) hops = hops.first(hops.size() - 1);
  for (const auto& [from, to] : hops) {
    if (!to) return;
    const std::string entry = fmt::format("{{{}}}[{}]", to_string(graph_.port(*to).guid), to->port);
    if (brief_) {
      out_.print("[{}] -> {}\n", from.port, entry);
    } else {
      out_.print("[{}] -> {} port {} {}\n", from.port, type_word(graph_.node(to->node)), entry, lids_and_name(*to));
    }
  }
}

void PathPrinter::print_multicast_end(std::string_view heading, PortRef port) const {
  const Node& node = graph_.node(port.node);
  out_.print("{} {} {:#x} port {} {}\n", heading, type_word(node), raw(node.guid()), port.port, lids_and_name(port));
}

void PathPrinter::print_multicast_path(PortRef source, std::span<const routing::Hop> hops) const {
  print_multicast_end("From", source);
  PortRef last = source;
  for (const auto& [from, to] : hops) {
    last = to.value_or(from);
    const Node& node = graph_.node(last.node);
    out_.print("[{}] -> {} ", from.port, type_word(node));
    if (brief_) {
      out_.print("{{{}}}[{}]\n", to_string(node.guid()), last.port);
    } else {
      out_.print("{:#x}[{}] lid {} \"{}\"\n", raw(node.guid()), last.port, raw(node.lid(last.port)),
                 name_of(node, names_));
    }
  }
  print_multicast_end("To", last);
}

}  // namespace ibx::applets::ibtracert
