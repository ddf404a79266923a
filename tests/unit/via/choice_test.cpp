#include "via/choice.h"

#include <gmock/gmock.h>

#include "base/text.h"
#include "support/fake_sysfs.h"

namespace ibx {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class Choice : public testing::Test {
 protected:
  // The ports chosen, or the error.
  [[nodiscard]] std::string chosen(const std::vector<std::string>& vias = {}, PortNeeds needs = {}) const {
    const auto choices = choose_ports(vias, sysfs.host(), needs);
    if (!choices) return choices.error().message;
    std::vector<std::string> names;
    for (const PortChoice& choice : *choices) names.push_back(choice.via + (choice.missed ? "(missed)" : ""));
    return join(names, " ");
  }

  void add_one_of_each_kind() {
    sysfs.add_port("mlx5_0", 1, ethernet);
    sysfs.add_port("mlx5_1", 1, {{"state", ""}});
    sysfs.add_port("mlx5_2", 1, down);
    sysfs.add_port("mlx5_2", 2, unmanaged);
    sysfs.add_port("mlx5_3", 1, unmanaged);
    sysfs.add_port("mlx5_3", 2);
    sysfs.add_port("mlx5_10", 1);
  }

  const FakeSysfs::Files ethernet{{"link_layer", "Ethernet"}};
  const FakeSysfs::Files down{{"state", "1: DOWN"}, {"phys_state", "2: Polling"}, {"lid", "0xffff"}, {"sm_lid", "0"}};
  const FakeSysfs::Files unmanaged{{"state", "2: INIT"}, {"lid", "0"}, {"sm_lid", "0"}};
  FakeSysfs sysfs;
};

TEST_F(Choice, TheDefaultIsTheFirstActivePortElseTheFirstWithALink) {
  add_one_of_each_kind();
  EXPECT_EQ(chosen(), "mlx5_3:2 mlx5_1:1(missed)");
  sysfs.remove("infiniband/mlx5_1");
  EXPECT_EQ(chosen(), "mlx5_3:2");
  EXPECT_EQ(choose_ports({}, sysfs.host()).value().at(0).others.size(), 3U);
  sysfs.remove("infiniband/mlx5_3");
  EXPECT_EQ(chosen(), "mlx5_10:1");
  sysfs.remove("infiniband/mlx5_10");
  EXPECT_EQ(chosen(), "mlx5_2:2");
}

TEST_F(Choice, AllTakesActivePortsAndThenThoseWithALink) {
  add_one_of_each_kind();
  EXPECT_EQ(chosen({"all"}), "mlx5_3:2 mlx5_10:1 mlx5_2:2 mlx5_3:1 mlx5_1:1(missed)");
}

TEST_F(Choice, APortThatHasBeenUpIsMissedWhereItWouldHaveBeenChosen) {
  sysfs.add_port("mlx5_0", 1, down);
  sysfs.add_port("mlx5_1", 1);
  sysfs.add_port("mlx5_2", 1, {{"state", "1: DOWN"}, {"phys_state", "2: Polling"}});
  EXPECT_EQ(chosen(), "mlx5_1:1");
  EXPECT_EQ(chosen({"all"}), "mlx5_1:1 mlx5_2:1(missed)");
  sysfs.write("infiniband/mlx5_0/ports/1/counters/link_downed", "1");
  for (const char* via : {"", ":1"}) EXPECT_EQ(chosen({via}), "mlx5_1:1 mlx5_0:1(missed)");
  EXPECT_EQ(chosen({"mlx5_1"}), "mlx5_1:1");
  sysfs.remove("infiniband/mlx5_1");
  EXPECT_THAT(chosen({"all"}), HasSubstr("none of"));
  EXPECT_EQ(chosen({"all"}, {.waits = true}), "mlx5_0:1(missed) mlx5_2:1(missed)");
}

TEST_F(Choice, APortThatCameBackAndWaitsForItsSmIsMissedToo) {
  sysfs.add_port("mlx5_0", 1, {{"state", "2: INIT"}});
  sysfs.add_port("mlx5_1", 1);
  EXPECT_EQ(chosen(), "mlx5_1:1 mlx5_0:1(missed)");
  EXPECT_EQ(chosen({"all"}), "mlx5_1:1 mlx5_0:1");
}

TEST_F(Choice, EachWayToNameAPort) {
  add_one_of_each_kind();
  EXPECT_EQ(chosen({"mlx5_3"}), "mlx5_3:2");
  EXPECT_EQ(chosen({"mlx5_3:1"}), "mlx5_3:1");
  EXPECT_EQ(chosen({":1"}), "mlx5_10:1");
  EXPECT_EQ(chosen({"0x0002c90300000004"}), "mlx5_2:2");
  EXPECT_EQ(chosen({"0002:c903:0000:0004"}), "mlx5_2:2");
  EXPECT_EQ(chosen({"mlx5_10", "sim", "mlx5_3:1", "mlx5_10:1", "sim"}), "mlx5_10:1 sim mlx5_3:1");
}

TEST_F(Choice, ANamedPortHasNoStandIn) {
  add_one_of_each_kind();
  EXPECT_TRUE(choose_ports(std::vector<std::string>{"mlx5_3"}, sysfs.host()).value().at(0).others.empty());
}

TEST_F(Choice, EitherNameOfASplitAdapterWillDo) {
  const std::string gid = "fe80:0000:0000:0000:0002:c903:0000:0077";
  sysfs.add_port("mlx5_0", 1, {{"gids/0", gid}, {"cap_mask", "0x400"}});
  sysfs.add_port("a_smi", 1, {{"gids/0", gid}});
  EXPECT_TRUE(sysfs.host().list().ports.at(0).has_planes);
  for (const char* via : {"mlx5_0", "a_smi", "a_smi:1", "all"}) EXPECT_EQ(chosen({via}), "mlx5_0:1") << via;
  EXPECT_EQ(chosen(), "mlx5_0:1");
}

TEST_F(Choice, EachFaultOfANamedPortHasItsOwnMessage) {
  add_one_of_each_kind();
  sysfs.add_port("mlx5_4", 1, {{"state", "1: DOWN"}, {"phys_state", "3: Disabled"}});
  sysfs.write("infiniband/mlx5_5/node_guid", "");
  EXPECT_THAT(chosen({"mlx5_0"}), HasSubstr("mlx5_0:1 is an Ethernet port"));
  EXPECT_THAT(chosen({"mlx5_1"}), HasSubstr("mlx5_1:1 is broken"));
  EXPECT_THAT(chosen({"mlx5_1:1"}), HasSubstr("mlx5_1:1 is broken"));
  EXPECT_THAT(chosen({"mlx5_5:1"}), HasSubstr("mlx5_5 is broken"));
  EXPECT_THAT(chosen({"mlx5_2:1"}), HasSubstr("mlx5_2:1 is down (Polling); check its cable"));
  EXPECT_THAT(chosen({"mlx5_4"}), HasSubstr("it is disabled"));
  for (const char* via : {"mlx5_9", "mlx5_3:7", "mlx5_3:", "0x1234567890"}) {
    EXPECT_THAT(chosen({via}), AllOf(HasSubstr("there is no port"), HasSubstr("mlx5_0:1 (Ethernet), mlx5_2:1")));
  }
}

TEST_F(Choice, AHostWithNothingUsableIsToldWhy) {
  EXPECT_THAT(chosen(), HasSubstr("no InfiniBand device: load the adapter's driver"));
  EXPECT_EQ(chosen({"sim:fattree:4"}), "sim:fattree:4");
  sysfs.add_port("mlx5_0", 1, ethernet);
  sysfs.add_port("mlx5_1", 1, ethernet);
  EXPECT_THAT(chosen(), HasSubstr("mlx5_0:1, mlx5_1:1 are Ethernet ports"));
  sysfs.add_port("mlx5_2", 1, down);
  EXPECT_THAT(chosen(), testing::StartsWith("mlx5_2:1 is down"));
  sysfs.add_port("mlx5_3", 1, down);
  sysfs.add_port("mlx5_4", 1, {{"state", ""}});
  EXPECT_THAT(chosen({"all"}),
              AllOf(HasSubstr("none of mlx5_2:1, mlx5_3:1 has a link"), HasSubstr("mlx5_4:1 is broken")));
}

TEST_F(Choice, ACommandThatSendsSmpsPrefersAPortWithQp0) {
  sysfs.add_port("mlx5_0", 1, {{"cap_mask", "0x400"}});
  sysfs.add_port("mlx5_1", 1, unmanaged);
  sysfs.add_port("mlx5_2", 1);
  EXPECT_EQ(chosen(), "mlx5_2:1");
  EXPECT_EQ(chosen({"all"}), "mlx5_2:1 mlx5_1:1 mlx5_0:1");
  EXPECT_EQ(chosen({"mlx5_0"}), "mlx5_0:1");
  EXPECT_EQ(chosen({}, {.smps = false}), "mlx5_0:1");
}

TEST_F(Choice, APortThatIsDownIsTheLastResortForTheLocalAdapter) {
  sysfs.add_port("mlx5_0", 1, ethernet);
  sysfs.add_port("mlx5_1", 1, down);
  EXPECT_EQ(chosen({}, {.link = false}), "mlx5_1:1");
  sysfs.add_port("mlx5_2", 1, unmanaged);
  EXPECT_EQ(chosen({}, {.link = false}), "mlx5_2:1");
  EXPECT_EQ(chosen({"mlx5_1"}, {.link = false}), "mlx5_1:1");
  EXPECT_THAT(chosen({"mlx5_0"}, {.link = false}), HasSubstr("is an Ethernet port"));
}

TEST_F(Choice, AGpuBoardsBridgeIsTakenOnlyByName) {
  for (const auto& [device, function] : {std::pair("mlx5_0", "0000:05:00.0"), std::pair("mlx5_1", "0000:05:00.1")}) {
    sysfs.add_port(device, 1);
    sysfs.write(fmt::format("pci/{}/vpd", function), "ConnectX");
    sysfs.link(fmt::format("infiniband/{}/device", device), fmt::format("../../pci/{}", function));
  }
  sysfs.write("pci/0000:05:00.1/vpd", "ConnectX SMDL=SW_MNG");
  EXPECT_THAT(chosen(), HasSubstr("mlx5_0:1 only manages this host's GPU board"));
  sysfs.add_port("mlx5_4", 1, down);
  EXPECT_THAT(chosen(), testing::StartsWith("mlx5_4:1 is down"));
  sysfs.add_port("mlx5_5", 1);
  for (const char* via : {"", "all", ":1"}) EXPECT_EQ(chosen({via}), "mlx5_5:1") << via;
  EXPECT_EQ(chosen({"mlx5_1", "0x0002c90300000001"}), "mlx5_1:1 mlx5_0:1");
}

}  // namespace
}  // namespace ibx
