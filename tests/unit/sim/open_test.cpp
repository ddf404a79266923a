#include "sim/open.h"

#include <gmock/gmock.h>

#include "base/file.h"
#include "sim/demo.h"
#include "sim/fat_tree.h"
#include "support/virtual_loop.h"

namespace ibx::sim {
namespace {

using testing::HasSubstr;

Result<LocalPort> port_opened_by(const std::string& spec) {
  VirtualLoop loop;
  return IBX_TRY(open(loop, spec)).transport->port();
}

TEST(SimOpen, AttachesAtTheNodeNamed) {
  const Guid third_host{raw(default_first_guid) + 32};
  EXPECT_EQ(port_opened_by("sim:fattree:4")->node_guid, default_first_guid);
  for (const char* name : {"node00002", "node00002 mlx5_0", "0x0002c90300000020", "0x0002c90300000021"}) {
    EXPECT_EQ(port_opened_by(std::string("sim:fattree:4@") + name)->node_guid, third_host) << name;
  }
  EXPECT_EQ(port_opened_by("sim:@spine1")->name.number, 0);
}

TEST(SimOpen, ReadsAFileWhoseNameHasAnAt) {
  const std::string path = testing::TempDir() + "sim@open.topo";
  ASSERT_TRUE(replace_file(
      path, "Switch 4 \"S\"\n[1] \"A\"[1]\n[2] \"B\"[2]\n\nHca 1 \"A\"\n[1] \"S\"[1]\n\nHca 2 \"B\"\n[2] \"S\"[2]\n"));
  EXPECT_TRUE(port_opened_by("sim:" + path).value().active());
  EXPECT_EQ(port_opened_by("sim:" + path + "@B").value().name.number, 2);
}

TEST(SimOpen, SaysWhatIsWrong) {
  for (const char* radix : {"", "0", "5", "58", "four"}) {
    EXPECT_THAT(port_opened_by(std::string("sim:fattree:") + radix).error().message,
                HasSubstr("even number from 2 to 56"));
  }
  EXPECT_THAT(port_opened_by("sim:fattree:4@nobody").error().message, HasSubstr("no node is called 'nobody'"));
  EXPECT_THAT(port_opened_by("sim:/no/such/file").error().message, HasSubstr("/no/such/file"));
  EXPECT_TRUE(port_opened_by("sim:").error().is_usage);
}

TEST(SimDemo, HasOneFaultOfEachKind) {
  VirtualLoop loop;
  const auto fabric = demo_fabric(loop);
  std::map<std::string, int> links;
  for (const Link& link : fabric->graph().links()) {
    ++links[fmt::format("{} {}", to_string(fabric->graph().node(link.a.node).rate(link.a.port)),
                        to_string(fabric->info(link.a).get(PortInfo::state)))];
  }
  const decltype(links) expected{{"4xHDR Active", 37}, {"1xHDR Active", 1}, {"4xEDR Active", 1}, {"4xHDR Init", 1}};
  EXPECT_EQ(links, expected);
  EXPECT_TRUE(fabric->faults(fabric->find("gpu14").value()).silence);
}

}  // namespace
}  // namespace ibx::sim
