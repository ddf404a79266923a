#pragma once

#include <optional>
#include <string_view>
#include <variant>

#include "base/result.h"
#include "wire/link_rate.h"

// The syntax of single lines of a topology file. The views point into the line.
namespace ibx::topology_line {

// Blank, a comment, or a heading of grouped output.
struct Filler {};

// Not part of the format: a prompt, a banner, a message from stderr.
struct Foreign {};

// # Initiated from node 0002c90300000000 port 0002c90300000001
struct Origin {
  Guid node{}, port{};
};

// switchguid=0x2c90300000020(2c90300000020)
struct Setting {
  enum class Key : uint8_t { vendor_id, device_id, system_guid, node_guid };
  Key key;
  uint64_t value = 0;
  Guid port_guid{};
};

struct Address {
  Lid lid{};
  uint8_t lmc = 0;
  bool is_stated = false;
};

// Switch 36 "S-0002c90300000020" # "leaf" enhanced port 0 lid 3 lmc 0
struct Heading {
  NodeType type;
  PortNumber port_count = 0;
  std::string_view id;
  std::optional<std::string_view> description;
  bool enhanced_port0 = false;
  Address address;
};

// [1](2c90300000001) "S-0002c90300000020"[7] # lid 1 lmc 0 "leaf" lid 3 4xEDR
struct Cable {
  PortNumber port = 0;
  Guid port_guid{};  // on a switch this may be a port's label instead
  std::string_view peer_id;
  PortNumber peer_port = 1;
  Address address;
  std::optional<LinkRate> rate;  // present but not known() for "4x???"
  std::optional<uint8_t> vl_capacity;
};

using Content = std::variant<Filler, Foreign, Origin, Setting, Heading, Cable>;

// Fails for a line that begins as part of the format and goes wrong.
Result<Content> parse(std::string_view line);

}  // namespace ibx::topology_line
