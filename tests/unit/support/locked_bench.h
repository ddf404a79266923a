#pragma once

#include <filesystem>

#include "base/file.h"
#include "check/check_bench.h"
#include "sim/management_agent.h"
#include "sim/vendor_agent.h"

namespace ibx::check {

// The small fabric of the checks, with a scratch folder for its keys.
struct LockedBench : CheckBench {
  explicit LockedBench(Graph graph = small_fabric().take()) : CheckBench(std::move(graph)) {
    std::filesystem::create_directories(folder);
  }
  LockedBench(const LockedBench&) = delete;
  LockedBench& operator=(const LockedBench&) = delete;
  ~LockedBench() { std::filesystem::remove_all(folder); }

  // Gives each port keys of its own, and writes the files as a subnet manager would.
  void lock(uint8_t level = 2, uint64_t seed = 0x5ec0000000) {
    const Graph& graph = fabric.graph();
    std::string m_keys, vs_keys, lids, neighbors;
    for (const PortRef end : graph.end_ports()) {
      const std::string guid = to_string(graph.port(end).guid);
      fabric.set_m_key(end, ++seed, level);
      fabric.agent<sim::VendorAgent>()->edit(end.node).key = 0x7e0000 + end.node;
      m_keys += fmt::format("{} {:#x}\n\n", guid, seed);
      vs_keys += fmt::format("{} {:#x}\n\n", guid, 0x7e0000 + end.node);
      lids += fmt::format("{0} {1:#x} {1:#x}\n\n", guid, raw(fabric.lid(end)));
    }
    const auto text_of = [&](PortRef end) { return fmt::format("{}:{}", to_string(graph.port(end).guid), end.port); };
    for (const auto& [a, b] : graph.links()) neighbors += fmt::format("{0} {1}\n\n{1} {0}\n\n", text_of(a), text_of(b));
    write("guid2mkey", m_keys);
    write("guid2vskey", vs_keys);
    write("guid2lid", lids);
    write("neighbors", neighbors);
  }

  void write(const std::string& name, std::string_view text) const {
    ASSERT_TRUE(replace_file(folder + "/" + name, text));
  }

  // Takes out of a file each line that names this node's port.
  void forget(const std::string& name, std::string_view node_name) const {
    const std::string guid = to_string(fabric.graph().port(fabric.first_end_port(node(node_name))).guid);
    const std::string text = read_file(folder + "/" + name, mebibyte).value();
    std::string kept;
    for (const std::string_view line : split(text, '\n')) {
      if (line.find(guid) == std::string_view::npos) kept += fmt::format("{}\n", line);
    }
    write(name, kept);
  }

  [[nodiscard]] uint64_t violations() const {
    uint64_t count = fabric.agent<sim::VendorAgent>()->key_violations();
    for (const PortRef end : fabric.graph().end_ports()) count += fabric.info(end).get(PortInfo::m_key_violations);
    return count;
  }

  void put(std::string_view name, const std::vector<uint16_t>& pkeys) {
    set_pkeys(fabric, fabric.first_end_port(node(name)), pkeys);
    ASSERT_TRUE(keyed_port->refresh());
  }

  // Each finding as "kind: subject".
  std::vector<std::string> judge(const Parts& parts, std::span<const Rule> rules) {
    snapshot = take_snapshot(keyed, {parts});
    verdict = conclude(examine(snapshot, criteria, {}, rules));
    std::vector<std::string> lines;
    for (const Finding& one : verdict.findings)
      lines.push_back(fmt::format("{}: {}", to_string(one.kind), one.subject_text()));
    return lines;
  }
  std::vector<std::string> judge() { return judge(criteria.parts(), fabric_rules); }
  std::vector<std::string> audit() { return judge(AuditCriteria::parts(), audit_rules); }

  std::string folder = fmt::format("{}keys-{}", testing::TempDir(), getpid());
  std::unique_ptr<Transport> keyed_port = fabric.attach(fabric.graph().origin());
  Engine keyed{loop, *keyed_port, {.default_key_folder = folder}};
  Snapshot snapshot;
};

}  // namespace ibx::check
