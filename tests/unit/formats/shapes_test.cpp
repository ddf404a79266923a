#include "formats/picture/dot_writer.h"
#include "formats/sample_topology.h"
#include "formats/slurm/slurm_writer.h"
#include "model/naming/host_list.h"
#include "model/naming/name_index.h"

namespace ibx::samples {
namespace {

using testing::HasSubstr;
using testing::Not;

Cabling leaves_and_spines(int hosts_per_leaf) {
  Cabling cabling;
  for (int leaf = 0; leaf < 2; ++leaf) {
    const std::string name = fmt::format("sw-leaf{}", leaf);
    for (int host = 0; host < hosts_per_leaf; ++host) {
      cabling.cable(fmt::format("n{:02} mlx5_0", leaf * hosts_per_leaf + host), name);
    }
    cabling.cable(name, "sw-spine").cable(name, "sw-spine");
  }
  return cabling;
}

struct SlurmFile {
  std::string text;  // without its first line
  std::vector<std::string> warnings, notes;
};

SlurmFile slurm_of(const std::vector<Cabling>& fabrics, const std::vector<std::string>& adapters = {}) {
  std::vector<Graph> graphs;
  std::vector<const Graph*> pointers;
  graphs.reserve(fabrics.size());
  pointers.reserve(fabrics.size());
  for (const Cabling& cabling : fabrics) pointers.push_back(&graphs.emplace_back(cabling.graph()));
  Output out;
  const auto hosts = place_slurm_hosts(pointers, {}, adapters);
  if (!hosts) return {hosts.error().message};
  write_slurm_topology(out, pointers, *hosts, {});
  return {out.text().substr(out.text().find('\n') + 1), hosts->warnings, hosts->notes};
}

const std::string plain_tree =
    "SwitchName=sw-leaf0 Nodes=n[00-02]\nSwitchName=sw-leaf1 Nodes=n[03-05]\n"
    "SwitchName=sw-spine Switches=sw-leaf[0-1]\n";

TEST(HostList, FoldsNumbersOfOneWidth) {
  EXPECT_EQ(to_host_list({"n03", "n01", "login", "n02", "n07", "n9", "n10", "r1n1", "42"}),
            "42,login,n9,n[01-03,07,10],r1n1");
}

TEST(Slurm, ListsLeavesThenSpines) { EXPECT_EQ(slurm_of({leaves_and_spines(3)}).text, plain_tree); }

TEST(Slurm, ListsAHostOnceAndNoSharpNode) {
  auto cabling = leaves_and_spines(3);
  cabling.cable("n00 mlx5_10", "sw-leaf1").cable("n00 mlx5_1", "sw-rail").cable("sw-rail", "sw-spine");
  cabling.cable("Mellanox Technologies Aggregation Node", "sw-spine").cable("sw-spare", "sw-spine");
  const auto file = slurm_of({cabling, leaves_and_spines(3)});
  EXPECT_EQ(file.text, plain_tree);
  EXPECT_THAT(file.warnings, testing::IsEmpty());
}

TEST(Slurm, WarnsOfAdaptersThatNameNoHost) {
  auto cabling = leaves_and_spines(3);
  cabling.cable("MT4129 ConnectX7   Mellanox Technologies", "sw-leaf0").cable("localhost HCA-1", "sw-leaf0");
  const auto file = slurm_of({cabling.cable("a,b Nodes=c", "sw-leaf0")});
  EXPECT_EQ(file.text, plain_tree);
  EXPECT_THAT(file.warnings, testing::ElementsAre(HasSubstr("3 adapters")));
}

TEST(Slurm, GivesTheHostsOfASpineALeafOfTheirOwn) {
  EXPECT_THAT(slurm_of({leaves_and_spines(3).cable("ufm", "sw-spine")}).text,
              testing::EndsWith("SwitchName=sw-spine-hosts Nodes=ufm\n"
                                "SwitchName=sw-spine Switches=sw-leaf[0-1],sw-spine-hosts\n"));
}

TEST(Slurm, JoinsAMeshUnderOneRootAndKeepsNamesApart) {
  const auto file = slurm_of({Cabling().cable("a", "sw 1").cable("b", "sw=1").cable("sw 1", "sw=1")});
  EXPECT_THAT(file.text, HasSubstr("SwitchName=sw_1 Nodes=a\nSwitchName=sw_1_0200"));
  EXPECT_THAT(file.text, HasSubstr("SwitchName=fabric Switches=sw_1,sw_1_0200"));
}

NodeIndex node_called(const Graph& graph, std::string_view name) { return NameIndex(graph, {}).closest(name).at(0); }

Cabling with_storage_rail() {
  Cabling cabling;
  for (int host = 0; host < 6; ++host) {
    cabling.cable(fmt::format("n{} mlx5_0", host), "sw-store");
    // One host lacks the first of the two compute rails.
    if (host != 4) cabling.cable(fmt::format("n{} mlx5_2", host), fmt::format("sw-leaf{}", host / 3));
    cabling.cable(fmt::format("n{} mlx5_3", host), fmt::format("sw-leaf{}", host / 3));
  }
  return cabling.cable("sw-leaf0", "sw-spine").cable("sw-leaf1", "sw-spine").cable("sw-store", "sw-spine");
}

TEST(Slurm, PlacesHostsByTheRailThatGivesATree) {
  const auto file = slurm_of({with_storage_rail()});
  EXPECT_EQ(file.text,
            "SwitchName=sw-leaf0 Nodes=n[0-2]\nSwitchName=sw-leaf1 Nodes=n[3-5]\nSwitchName=sw-spine "
            "Switches=sw-leaf[0-1]\n");
  EXPECT_THAT(file.notes, testing::ElementsAre(HasSubstr("left out 1 switch with hosts (sw-store)")));
}

TEST(Slurm, PassesOverAStorageFabricThatComesFirst) {
  Cabling storage;
  for (int host = 0; host < 6; ++host) storage.cable(fmt::format("n{:02} mlx5_9", host), "sw-store");
  EXPECT_EQ(slurm_of({storage, leaves_and_spines(3)}).text, plain_tree);
}

TEST(Slurm, PlacesHostsByTheAdapterThatIsAskedFor) {
  EXPECT_EQ(slurm_of({with_storage_rail()}, {"mlx5_0"}).text, "SwitchName=sw-store Nodes=n[0-5]\n");
  const auto file = slurm_of({with_storage_rail()}, {"MLX5_2"});
  EXPECT_THAT(file.text, HasSubstr("sw-leaf1 Nodes=n[3-5]"));
  EXPECT_THAT(file.notes, testing::Contains(HasSubstr("the one asked for: n4")));
  EXPECT_EQ(slurm_of({with_storage_rail()}, {"mlx5_1"}).text,
            "no host has an adapter called 'mlx5_1'; they have mlx5_[0,2-3]");
}

TEST(Slurm, GivesShortHostNamesAndKeepsWhatTellsSwitchesApart) {
  const std::string maker = "sw Acme 99000-1800 GUID=0x0200aa000000ffff0 rev B L10";
  Cabling cabling;
  cabling.cable("n1.cluster.example HCA-1", maker + "1").cable("Intel Infiniband HCA n2", maker + "1");
  cabling.cable("n3.cluster.example", maker + "2").cable(maker + "1", "sw-top").cable(maker + "2", "sw-top");
  EXPECT_THAT(slurm_of({cabling}).text, testing::AllOf(HasSubstr("L101 Nodes=n[1-2]\n"), HasSubstr("L102 Nodes=n3\n")));
}

TEST(Sketch, GivesEqualNamesTheirGuids) {
  Graph graph = leaves_and_spines(1).graph();
  const Node& first = graph.node(node_called(graph, "sw-leaf0"));
  Node& second = graph.node(node_called(graph, "sw-leaf1"));
  second.description = first.description;
  std::vector<std::string> details;
  for (const auto& box : sketch_of(graph, {}).boxes) details.push_back(box.detail);
  EXPECT_THAT(details, testing::UnorderedElementsAre("", "", to_string(first.guid()), to_string(second.guid()), ""));
}

TEST(Sketch, OfSomeNodesHasWhatTheyAreCabledTo) {
  const Graph graph = leaves_and_spines(2).graph();
  const Sketch sketch = sketch_of(graph, {}, std::vector{node_called(graph, "sw-leaf0")});
  std::vector<std::string> titles;
  for (const auto& box : sketch.boxes) titles.push_back(box.title);
  EXPECT_THAT(titles, testing::ElementsAre("n00 mlx5_0", "n01 mlx5_0", "sw-leaf0", "sw-spine"));
  EXPECT_EQ(sketch.bundles.size(), 3);
}

TEST(Dot, MakesRoomForALabelWithinATier) {
  Output out;
  write_dot(out, sketch_of(leaves_and_spines(1).cable("sw-leaf0", "sw-leaf1").graph(), {}), "");
  EXPECT_THAT(out.text(), HasSubstr(R"(, label="1 cable")"));
}

TEST(Sketch, MergesParallelCablesOfOneRate) {
  const Sketch sketch = sketch_of(leaves_and_spines(1).cable("sw-leaf0", "sw-spine", "1xEDR").graph(), {});
  std::vector<std::string> bundles;
  for (const auto& bundle : sketch.bundles) {
    if (sketch.boxes[bundle.upper].tier != 2) continue;
    bundles.push_back(fmt::format("{} {} {}", sketch.boxes[bundle.lower].title, bundle.cables, to_string(bundle.rate)));
  }
  EXPECT_THAT(bundles, testing::UnorderedElementsAre("sw-leaf0 2 4xEDR", "sw-leaf0 1 1xEDR", "sw-leaf1 2 4xEDR"));
}

TEST(Sketch, FoldsHostsOnlyWhenThereAreMany) {
  EXPECT_EQ(sketch_of(leaves_and_spines(24).graph(), {}).boxes.size(), 48 + 3);
  const Sketch folded = sketch_of(leaves_and_spines(25).graph(), {});
  ASSERT_EQ(folded.boxes.size(), 2 + 3);
  EXPECT_EQ(folded.boxes[0].title, "25 adapters");
}

TEST(Sketch, KeepsALeafWithNoHostsAmongTheLeaves) {
  auto cabling = leaves_and_spines(1).cable("sw-leaf0", "sw-spine2").cable("sw-leaf1", "sw-spine2");
  const Sketch sketch = sketch_of(cabling.cable("sw-idle", "sw-spine").cable("sw-idle", "sw-spine2").graph(), {});
  EXPECT_EQ(std::ranges::find(sketch.boxes, "sw-idle", &Sketch::Box::title)->tier, 1);
}

TEST(Dot, LabelsOnlyTheUnusualLines) {
  auto cabling = leaves_and_spines(1).cable("sw-leaf0", "sw-spine2").cable("sw-leaf0", "sw-spine2");
  Output out;
  write_dot(out, sketch_of(cabling.cable("sw-leaf1", "sw-spine2").graph(), {}), "");
  EXPECT_THAT(out.text(), HasSubstr("stand for 2 cables"));
  EXPECT_THAT(out.text(), HasSubstr(R"(xlabel="1 cable")"));
  EXPECT_EQ(out.text().find("xlabel"), out.text().rfind("xlabel"));
}

TEST(Dot, KeepsNamesAsTextAndShowsSilence) {
  Graph graph = graph_from(two_switches);
  graph.node(1).description = NodeDescription::from(bytes_of(R"(a"]; \N &lt; \)"));
  graph.disconnect({0, 1});
  Output out;
  write_dot(out, sketch_of(graph, {}), "sim:\"x\"");
  EXPECT_THAT(out.text(), HasSubstr(R"(label="a\"]; \\N &amp;lt; \\",)"));
  EXPECT_THAT(out.text(), HasSubstr(R"(graph "sim:\"x\"" {)"));
  EXPECT_THAT(out.text(), HasSubstr(R"(not reached\nport 2)"));
  EXPECT_THAT(out.text(), Not(HasSubstr("MF0;")));
}

}  // namespace
}  // namespace ibx::samples
