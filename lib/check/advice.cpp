#include "check/advice.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "base/text.h"
#include "wire/pma.h"

namespace ibx::check {
namespace {

bool is_plain_in_shell(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 ||
         std::string_view("%+,-./:=@_").find(letter) != std::string_view::npos;
}

uint64_t mask_that_clears(const PmaAttribute& attribute, CounterSet counters) {
  uint64_t mask = 0;
  for (const PmaField& field : attribute.fields) {
    if (field.counter && counters.contains(*field.counter)) mask |= uint64_t{1} << field.mask_bit;
  }
  return mask;
}

}  // namespace

std::string shell_word(std::string_view word) {
  if (word.empty()) return R"("")";
  std::string quoted;
  for (const char letter : word) {
    const auto byte = static_cast<unsigned char>(letter);
    // To Nagios a bar begins the performance data, even after a backslash.
    if (byte < ' ' || byte == 0x7f || byte == '|') {
      quoted += fmt::format("$'\\{:03o}'", byte);
      continue;
    }
    if (byte < 0x80 && !is_plain_in_shell(letter)) quoted += '\\';
    quoted += letter;
  }
  return quoted;
}

Commands::Commands(const Graph& graph, std::span<const std::string> port_options) : graph_(graph) {
  for (const std::string& word : port_options) port_options_ += ' ' + shell_word(word);
}

std::string Commands::ibx(std::string_view applet, const std::vector<std::string>& arguments) const {
  std::string command = fmt::format("'ibx {}{}", applet, port_options_);
  for (const std::string& argument : arguments) command += ' ' + shell_word(argument);
  return command + '\'';
}

std::string Commands::address_of(PortRef port) const {
  const Node& node = graph_.node(port.node);
  // An address is a port's GUID, which on an adapter is not the node's.
  if (const Guid guid = graph_.port(port).guid; guid != Guid{}) return to_string(guid);
  return node.description.text().empty() ? std::to_string(raw(node.lid(port.port)))
                                         : std::string(node.description.text());
}

std::string Commands::at_port(std::string_view applet, std::vector<std::string> before, PortRef port,
                              std::string_view after) const {
  const std::string address = address_of(port);
  if (address.starts_with('-')) before.emplace_back("--");
  before.insert(before.end(), {address, std::to_string(port.port)});
  if (!after.empty()) before.emplace_back(after);
  return ibx(applet, before);
}

std::string Commands::retrain(PortRef port) const { return at_port("portstate", {}, port, "reset"); }
std::string Commands::enable(PortRef port) const { return at_port("portstate", {}, port, "enable"); }
std::string Commands::show_settings(PortRef port) const { return at_port("smpquery", {"portinfo"}, port); }

std::string Commands::clear(const PortReading& reading, CounterSet counters) const {
  struct Register {
    std::vector<std::string> options;
    const PmaAttribute& attribute;
    CounterSet held;
  };
  // The narrow and the wide field of a counter are cleared apart, and the larger of them counts.
  const std::array<Register, 4> registers{{{{"-R"}, pma::port_counters, standard_counters},
                                           {{"-x", "-R"}, pma::extended_counters, reading.wide | reading.from_both},
                                           {{"-E", "-R"}, pma::rcv_error_details, error_detail_counters},
                                           {{"-D", "-R"}, pma::xmit_discard_details, discard_detail_counters}}};
  std::vector<std::string> commands;
  for (const auto& [options, attribute, held] : registers) {
    const uint64_t mask = mask_that_clears(attribute, held & counters);
    if (mask != 0) commands.push_back(at_port("perfquery", options, reading.port, fmt::format("{:#x}", mask)));
  }
  return join(commands, " and ");
}

}  // namespace ibx::check
