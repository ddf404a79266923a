#include "formats/importers/text_format.h"

#include "base/lines.h"
#include "base/text.h"
#include "formats/importers/port_line.h"
#include "formats/importers/topology_line.h"

namespace ibx {
namespace {

std::optional<Source> source_of_line(std::string_view line) {
  if (line.substr(0, line.find(',')) == "START_NODES") return Source::ibdiagnet;
  if (line.starts_with("Switch 0x") && port_line::parse_heading(line)) return Source::link_list;
  const auto content = topology_line::parse(line);
  if (content && (std::holds_alternative<topology_line::Heading>(*content) ||
                  std::holds_alternative<topology_line::Setting>(*content))) {
    return Source::topology_text;
  }
  if (line.starts_with('#')) return std::nullopt;
  if (port_line::is_of_port_list(line)) return Source::port_list;
  return port_line::is_of_link_list(line) ? std::optional(Source::link_list) : std::nullopt;
}

// Empty for a line of any other format.
std::string_view unread_format_of(std::string_view line) {
  const auto has = [line](std::string_view part) { return line.find(part) != std::string_view::npos; };
  if (line.starts_with('{') && has("Ports:") && has("NodeGUID:")) return "a link list (.lst) of ibdiagnet or OpenSM";
  if ((has("IB#") && has("Sta") && has(" : ")) || (line.starts_with("Ty ") && has(": #IB")))
    return "ibdiagnet's net_dump";
  if (!has("->") || has(",")) return {};
  // P1 -4x-25G-> MSB7700 leaf1 P3
  const auto words = split_words(line);
  const bool is_cable = words.size() == 5 && words[1].starts_with('-') && words[1].ends_with("->");
  return is_cable && !line.starts_with('#') ? "a topology in ibdm's format (.topo)" : "";
}

}  // namespace

Result<std::optional<Source>> recognize_text(std::string_view text, std::string_view file_name) {
  std::optional<Source> source;
  std::string_view unread;
  // Failing is the way to stop early; the reader that is chosen reports what is wrong with the text.
  static_cast<void>(for_each_line(text, {}, [&](const Line& line) -> Result<> {
    source = source_of_line(trim(line.text));
    if (!source) unread = unread_format_of(trim(line.text));
    return source || !unread.empty() ? Result<>(Failed(Error{})) : Result<>();
  }));
  if (unread.empty()) return source;
  return fail("{}: this is {}, which ibx does not read; give ibdiagnet2.db_csv, or the output of ibnetdiscover",
              file_name, unread);
}

}  // namespace ibx
