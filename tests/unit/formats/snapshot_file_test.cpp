#include "formats/snapshot/snapshot_file.h"

#include <gmock/gmock.h>

#include "base/gzip.h"
#include "collect/watch.h"
#include "formats/byte_stream.h"
#include "formats/snapshot/snapshot_part.h"
#include "sim/demo.h"
#include "support/random_fabric.h"
#include "support/sim_bench.h"
#include "tests/fuzz/snapshot_reports.h"

namespace ibx {
namespace {

using testing::HasSubstr;

constexpr size_t major_offset = 13, minor_offset = 15, header_size = 17, end_mark_size = 12;

std::string file_of(const Snapshot& snapshot) { return encode_snapshots({&snapshot, 1}).value(); }
std::string payload_of(const Snapshot& snapshot) { return GzipReader(file_of(snapshot)).read(16 * mebibyte).value(); }
Snapshot reloaded(const Snapshot& snapshot, const Parts& parts = Parts::all()) {
  auto file = decode_snapshots(file_of(snapshot), "f", parts);
  EXPECT_TRUE(file) << file.error().message;
  return file.value().fabrics.at(0);
}

std::string refusal_of(std::string_view bytes) {
  const auto file = decode_snapshots(bytes, "f");
  return file ? "accepted" : file.error().message;
}

std::string part_heading(std::string_view name, uint64_t size) {
  ByteWriter out;
  out.put(static_cast<uint8_t>(name.size()));
  out.put_bytes(bytes_of(name));
  out.put(size);
  return out.take();
}

Snapshot demo_snapshot(const Parts& parts = Parts::all()) {
  VirtualLoop loop;
  const auto fabric = sim::demo_fabric(loop);
  const auto transport = fabric->attach(fabric->graph().origin());
  Engine engine(loop, *transport, {});
  return take_snapshot(engine, {parts});
}

Snapshot lossy_snapshot(Dice& dice) {
  SimBench bench(random_fabric(dice));
  bench.fabric.faults().loss = dice.between(0, 5) / 10.0;
  bench.fabric.faults().random_state = dice.between(1, 1000);
  return take_snapshot(bench.engine, {Parts::all()});
}

// The bindings stop compiling when a member is added, which the file must then hold too.
auto members_of(const Failure& failure) {
  const auto& [kind, behind, node, route, attribute, port, reason, far, step] = failure;
  return std::tuple(kind, behind, node, route, attribute, port, reason, step,
                    far ? std::optional(std::tuple(far->guid, far->port, far->description)) : std::nullopt);
}
auto members_of(const Port& port) {
  const auto& [guid, info, peer, fdr10, fdr10_supported, fdr10_unread, lid_unknown] = port;
  return std::tuple(guid, info, peer, fdr10, fdr10_supported, fdr10_unread, lid_unknown);
}
auto members_of(const PortReading& reading) {
  const auto& [port, guid, time, counters, wide, from_both] = reading;
  std::vector<std::optional<uint64_t>> values;
  for (const Counter counter : Parts::all().counters) values.push_back(counters.get(counter));
  return std::tuple(port, guid, time, values, counters.saturated(), counters.unbelievable(), wide, from_both);
}
auto members_of(const Manager& manager) {
  const auto& [port, info, why_unknown] = manager;
  return std::tuple(port, info, why_unknown);
}
auto members_of(const PKeyTable& table) {
  const auto& [port, pkeys] = table;
  return std::tuple(port, pkeys);
}
auto members_of(const SwitchTables& tables) {
  const auto& [node, unicast, multicast, adaptive_routing] = tables;
  const auto& [mlid_count, masks, unread] = multicast;
  std::vector<std::optional<LinearForwardingBlock>> blocks(unicast.block_count());
  for (unsigned number = 0; number < blocks.size(); ++number) blocks[number] = unicast.block(number);
  return std::tuple(node, unicast.top(), blocks, mlid_count, masks, unread, adaptive_routing);
}
auto members_of(const PortKeyState& key) {
  const auto& [port, state] = key;
  return std::tuple(port, state);
}
auto members_of(const BroadcastGroup& group) {
  const auto& [partition, mtu, rate] = group;
  return std::tuple(partition, mtu, rate);
}
template <typename T>
auto members_of(const std::vector<T>& list) {
  std::vector<decltype(members_of(list.front()))> all(list.size());
  std::ranges::transform(list, all.begin(), [](const T& each) { return members_of(each); });
  return all;
}
auto members_of(const Node& node) {
  const auto& [info, description, description_unread, guid_unknown, switch_info, ports, route] = node;
  return std::tuple(info, description, description_unread, guid_unknown, switch_info, members_of(ports), route);
}
auto members_of(const Topology& topology) {
  const auto& [graph, failures, source, asked_for_fdr10, mads_sent, max_hops, elapsed, coverage] = topology;
  return std::tuple(graph.size(), graph.size() == 0 ? PortRef() : graph.origin(), graph.knows_origin(),
                    members_of(failures), source, asked_for_fdr10, mads_sent, max_hops, elapsed, coverage);
}
auto members_of(const CounterSweep& sweep) {
  const auto& [ports, failures, linked_ports, node_times, mads_sent, elapsed, down_ports] = sweep;
  return std::tuple(members_of(ports), members_of(failures), linked_ports, node_times, mads_sent, elapsed,
                    members_of(down_ports));
}
auto members_of(const Tables& tables) {
  const auto& [switches, lanes, failures] = tables;
  const auto [path_sls, group_sls, sl_to_vl, why_incomplete] = lanes.value_or(Lanes());
  return std::tuple(members_of(switches), lanes.has_value(), path_sls, group_sls, sl_to_vl, why_incomplete,
                    members_of(failures));
}
auto members_of(const Security& security) {
  const auto& [keys, switch_tables, failures] = security;
  return std::tuple(members_of(keys), members_of(switch_tables), members_of(failures));
}
auto members_of(const BroadcastGroups& groups) {
  const auto& [all, failures] = groups;
  return std::tuple(members_of(all), members_of(failures));
}
auto members_of(const Snapshot& snapshot) {
  const auto& [via, time, topology, counters, managers, partitions, tables, hardware, scope, security, groups] =
      snapshot;
  return std::tuple(via, time, members_of(topology), members_of(counters.value()), members_of(managers.value().all),
                    managers.value().sm_lid, members_of(partitions.value().tables),
                    members_of(partitions.value().failures), members_of(tables.value()), hardware.has_value(), scope,
                    members_of(security.value_or(Security())), members_of(groups.value_or(BroadcastGroups())));
}

void expect_to_survive(const Snapshot& snapshot) {
  const Snapshot back = reloaded(snapshot);
  ASSERT_TRUE(members_of(back) == members_of(snapshot));
  for (NodeIndex index = 0; index < back.graph().size(); ++index) {
    EXPECT_TRUE(members_of(back.graph().node(index)) == members_of(snapshot.graph().node(index))) << index;
  }
}

std::vector<std::string> findings_in(const Snapshot& snapshot) {
  const check::Verdict verdict = check::diagnose(snapshot, {});
  std::vector<std::string> lines;
  for (const auto& finding : verdict.findings) lines.push_back(finding.message() + finding.advice);
  for (const auto& gap : verdict.unchecked) lines.push_back(gap.message);
  return lines;
}

TEST(SnapshotFile, TheDemonstrationFabricSurvivesWithItsFaults) {
  const Snapshot live = demo_snapshot();
  expect_to_survive(live);
  EXPECT_EQ(check::diagnose(reloaded(live), {}).findings.size(), 5U);
  EXPECT_EQ(findings_in(reloaded(live)), findings_in(live));
}

TEST(SnapshotFile, RareMembersSurvive) {
  Snapshot snapshot = demo_snapshot();
  Graph& graph = snapshot.topology.graph;
  graph.node(2).description_unread = graph.port({1, 1}).fdr10 = graph.port({1, 2}).fdr10_unread = true;
  graph.node(3).guid_unknown = graph.port({1, 3}).lid_unknown = true;
  graph.guess_origin(graph.origin());
  snapshot.topology.asked_for_fdr10 = false;
  snapshot.counters->ports[0].counters.mark_saturated(Counter::looping_errors);
  snapshot.counters->ports[0].counters.mark_unbelievable(Counter::rcv_errors);
  ASSERT_FALSE(snapshot.counters->down_ports.empty());
  snapshot.managers->all.push_back({.why_unknown = "no answer"});
  for (uint8_t kind = 0; kind <= raw(Failure::Kind::not_run); ++kind) {
    snapshot.topology.failures.push_back({Failure::Kind{kind}, PortRef{1, 3}, 2, graph.node(2).route, "NodeInfo", 1,
                                          std::string("a\0b", 3),
                                          Failure::FarEnd{Guid{7}, 9, graph.node(1).description}});
  }
  expect_to_survive(snapshot);
}

TEST(SnapshotFile, RandomFabricsWithLossSurvive) {
  for_each_seed(20, [](Dice& dice) { expect_to_survive(lossy_snapshot(dice)); });
}

TEST(SnapshotFile, PartsThatAreAbsentOrNotWantedAreAbsent) {
  for (const Snapshot& back : {reloaded(demo_snapshot({})), reloaded(demo_snapshot(), {})}) {
    EXPECT_NE(back.graph().size(), 0U);
    EXPECT_FALSE(back.counters || back.managers || back.partitions);
  }
}

TEST(SnapshotFile, HoldsNoKey) {
  constexpr uint64_t key = 0x5345435245542121;  // "SECRET!!"
  Snapshot snapshot = demo_snapshot();
  const std::string without = payload_of(snapshot);
  snapshot.topology.graph.port(snapshot.graph().origin()).info.value().set(PortInfo::m_key, key);
  snapshot.managers->all.at(0).info.value().set(SmInfo::key, key);
  EXPECT_TRUE(payload_of(snapshot) == without);
}

TEST(SnapshotFile, ACutOrChangedFileIsRefused) {
  const std::string whole = file_of(demo_snapshot());
  EXPECT_THAT(refusal_of(whole + whole), HasSubstr("other data follows its end"));
  EXPECT_THAT(refusal_of(whole.substr(0, whole.size() - 1)), HasSubstr("it is cut off"));
  for_each_seed(100, [&](Dice& dice) {
    constexpr unsigned gzip_header_size = 10;  // its time and system are not in the checksum
    const unsigned place = dice.between(gzip_header_size, static_cast<unsigned>(whole.size()) - 1);
    EXPECT_THAT(refusal_of(whole.substr(0, place)), HasSubstr("it is cut off"));
    std::string changed = whole;
    changed[place] = static_cast<char>(~changed[place]);
    EXPECT_THAT(refusal_of(changed), HasSubstr("f: not a usable snapshot: it "));
  });
}

TEST(SnapshotFile, AChangedPayloadIsRefusedOrUsable) {
  size_t refused = 0, accepted = 0;
  for_each_seed(8, [&](Dice& dice) {
    const std::string payload = payload_of(lossy_snapshot(dice));
    for (int round = 0; round < 25; ++round) {
      std::string changed = payload;
      changed[dice.between(0, static_cast<unsigned>(payload.size()) - 1)] = static_cast<char>(dice.between(0, 255));
      const auto file = decode_snapshots(gzip(changed, GzipWriter::Effort::fastest), "f");
      ++(file ? accepted : refused);
      if (file) make_every_report(file->fabrics.front());
    }
  });
  EXPECT_GT(refused, 0U);
  EXPECT_GT(accepted, 0U);
}

TEST(SnapshotFile, WhatTheModelReliesOnIsChecked) {
  const Snapshot sound = demo_snapshot();
  const auto refusal_after = [&](const std::function<void(Snapshot&)>& change) {
    Snapshot snapshot = sound;
    change(snapshot);
    return refusal_of(file_of(snapshot));
  };
  const auto missing = HasSubstr("does not exist");
  EXPECT_THAT(refusal_after([](Snapshot& s) { s.topology.graph.set_origin({999, 0}); }), missing);
  EXPECT_THAT(refusal_after([](Snapshot& s) { s.topology.failures.at(0).node = 999; }), missing);
  EXPECT_THAT(refusal_after([](Snapshot& s) { s.managers->all.at(0).port->port = 200; }), missing);
  EXPECT_THAT(refusal_after([](Snapshot& s) { s.counters->ports.back().port.port = 200; }), missing);
  EXPECT_THAT(refusal_after([](Snapshot& s) { s.counters->ports[1] = s.counters->ports[0]; }), HasSubstr("order"));
  EXPECT_THAT(refusal_after([](Snapshot& s) { s.counters->node_times.pop_back(); }), HasSubstr("one for each node"));
  EXPECT_THAT(refusal_after([](Snapshot& s) { s.topology.graph.port({0, 1}).peer = {2, 0}; }), HasSubstr("a cable"));
}

TEST(SnapshotFile, ANewerMinorVersionIsReadAndANewerMajorOneIsNot) {
  std::string payload = payload_of(demo_snapshot());
  payload.insert(payload.size() - end_mark_size, part_heading("weather", 4) + "rain");
  EXPECT_THAT(refusal_of(gzip(payload)), HasSubstr("damaged: the part 'weather'"));
  payload[minor_offset] = 99;
  payload.replace(payload.find("QP1Dropped"), 3, "QP9");
  const FabricFile file = decode_snapshots(gzip(payload), "f").value();
  EXPECT_THAT(file.warnings, testing::ElementsAre(HasSubstr("f: skipped the counter 'QP9Dropped'"),
                                                  HasSubstr("f: skipped the part 'weather'")));
  EXPECT_FALSE(file.fabrics.at(0).counters->ports.at(0).counters.get(Counter::qp1_dropped));
  payload[major_offset] = 2;
  EXPECT_THAT(refusal_of(gzip(payload)), HasSubstr("format 2.99, and this ibx reads only 1.x; use a newer ibx"));
}

TEST(SnapshotFile, SaysWhatElseItWasGiven) {
  const std::string payload = payload_of(demo_snapshot());
  EXPECT_THAT(refusal_of(payload), HasSubstr("has been unpacked"));
  EXPECT_THAT(refusal_of(gzip("Switch 8")), HasSubstr("some other file"));
  EXPECT_THAT(refusal_of(gzip(payload.substr(0, payload.size() - end_mark_size))), HasSubstr("cut off"));
  EXPECT_THAT(refusal_of(gzip(payload.substr(0, header_size) + part_heading("topology", UINT64_MAX))),
              HasSubstr("limit of 1024 MiB"));
}

std::string packed_piece(std::string_view bytes) {
  GzipWriter writer(GzipWriter::Effort::fastest);
  writer.write(bytes);
  return writer.finish_piece().bytes;
}

std::string packed_zeros(size_t mebibytes) {
  const std::string piece = packed_piece(std::string(mebibyte, '\0'));
  std::string packed;
  for (size_t count = 0; count < mebibytes; ++count) packed += piece;
  return packed;
}

// Neither file has an end, so a reader that went on past the limit would call it cut off.
TEST(SnapshotFile, ASmallFileDoesNotUnpackPastTheLimit) {
  constexpr size_t limit = max_unpacked_snapshot_size / mebibyte, first = 8;
  std::string payload = payload_of(demo_snapshot());
  const std::string header(gzip_header);
  EXPECT_THAT(refusal_of(header + packed_piece(payload) + packed_zeros(limit + 1)),
              HasSubstr("other data follows its end"));

  // Each part would fit alone.
  payload[minor_offset] = 99;
  payload.resize(payload.size() - end_mark_size);
  EXPECT_THAT(refusal_of(header + packed_piece(payload + part_heading("weather", first * mebibyte)) +
                         packed_zeros(first) + packed_piece(part_heading("climate", (limit - first) * mebibyte))),
              HasSubstr("unpacks to more than the limit of 1024 MiB"));
}

TEST(SnapshotFile, TablesThatRepeatOneBlockCountAtTheirFullSize) {
  Snapshot snapshot = demo_snapshot();
  NodeIndex node = 0;
  while (!snapshot.graph().node(node).is_switch()) ++node;
  UnicastTable& table = snapshot.tables.emplace(Tables()).switches.emplace_back(SwitchTables{node}).unicast;
  table.set_top(last_unicast_lid);
  for (unsigned block = 0; block < table.block_count(); ++block) table.set_block(block, LinearForwardingBlock());
  snapshot_format::PartWriter out;
  snapshot_format::tables_part.write(out, snapshot);
  const std::string part = out.take();

  size_t memory_left = 10 * part.size();
  snapshot_format::PartReader in(part, memory_left);
  snapshot_format::tables_part.read(in, snapshot);
  EXPECT_EQ(in.fault().value_or("none"), "the lists pass the limit on memory");
}

TEST(SnapshotFile, ANodeInTwoFabricsIsOneMemberOfTheBaseline) {
  const std::vector<Snapshot> twice(2, demo_snapshot());
  const Baseline baseline = parse_baseline(encode_snapshots(twice).value(), "f").value();
  EXPECT_EQ(baseline.members.size(), twice[0].graph().size());
  EXPECT_EQ(baseline.cables.size(), twice[0].graph().links().size());
}

}  // namespace
}  // namespace ibx
