// Known faults, which an operator has listed so that only new ones are reported.
#pragma once

#include <bitset>
#include <span>

#include "base/file.h"
#include "check/finding.h"

namespace ibx::check {

// Each line is a kind or a severity, a place, or both: `slow_link "leaf2" port 3`. So is the first line of a finding.
class IgnoreList {
 public:
  static constexpr size_t max_file_size = mebibyte;
  static constexpr size_t max_entries = 10'000;

  // Nodes as they were typed, and some of their ports.
  struct Nodes {
    std::string names;       // a name, GUID, range or glob; empty for "an unknown node"
    std::bitset<256> ports;  // none set: the nodes with all their ports
  };
  struct Entry {
    enum class Where : uint8_t { anywhere, fabric, address, nodes, no_place };

    std::optional<Kind> kind;
    std::optional<Severity> worst;
    Where where = Where::anywhere;
    AtAddress address{};
    std::vector<Nodes> near, far;  // `far` has what follows <->
    std::string origin;            // "FILE:LINE"
    std::string_view hint;         // why it may fit nothing, though it looks right

    [[nodiscard]] bool is_for(Kind found) const {
      return kind ? kind == found : severity_of(found) >= worst.value_or(Severity::error);
    }
  };

  // Both add to what the list has.
  Result<> parse(std::string_view text, std::string_view file_name);
  Result<> load(const std::string& path);

  [[nodiscard]] std::span<const Entry> entries() const { return entries_; }

 private:
  std::vector<Entry> entries_;
};

}  // namespace ibx::check
