#include "port/local_ports.h"

#include <gmock/gmock.h>

#include "support/fake_sysfs.h"

namespace ibx {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr const char* shared_gid = "fe80:0000:0000:0000:0002:c903:0000:0077";

std::vector<std::string> names_in(const LocalPorts::Listing& listing) {
  std::vector<std::string> names;
  names.reserve(listing.ports.size());
  for (const LocalPort& port : listing.ports) names.push_back(to_string(port.name));
  return names;
}

void add_planarized_adapter(FakeSysfs& sysfs) {
  sysfs.add_port("mlx5_0", 1, {{"gids/0", shared_gid}, {"cap_mask", "0xa751ec48"}});
  sysfs.add_port("smi0", 1, {{"gids/0", shared_gid}, {"state", "1: DOWN"}});
  sysfs.add_port("smi0", 2, {{"gids/0", shared_gid}});
  sysfs.add_port("smi0", 3, {{"gids/0", shared_gid}});
}

TEST(LocalPorts, AGlanceSeesANewLidOrPartition) {
  FakeSysfs sysfs;
  sysfs.add_port("mlx5_0", 1, {{"pkeys/0", "0xffff"}, {"pkeys/1", "0x0000"}});
  LocalPort port = sysfs.host().list().ports.at(0);
  port.pkeys = {0xffff, 0};
  EXPECT_TRUE(sysfs.host().looks_the_same(port));
  port.pkeys = {0, 0};
  EXPECT_FALSE(sysfs.host().looks_the_same(port));
  port.pkeys = {0xffff, 0};
  port.lid = Lid{99};
  EXPECT_FALSE(sysfs.host().looks_the_same(port));
}

TEST(LocalPorts, ReadsWhatTheKernelWrites) {
  FakeSysfs sysfs;
  sysfs.add_port("mlx5_0", 1, {{"lid_mask_count", "2"}, {"sm_sl", "3"}});
  const LocalPort port = sysfs.host().list().ports.at(0);
  EXPECT_TRUE(port.is_infiniband && port.active());
  EXPECT_EQ(port.smi, port.name);
  EXPECT_EQ(to_string(port.rate), "4xHDR");
  EXPECT_EQ(to_string(port.gid), "fe80::2:c903:0:1");
  EXPECT_EQ(port.node_guid, Guid{0x0002c90300000100});
  EXPECT_EQ(std::tuple(port.lid, port.lmc, port.sm_lid, port.sm_sl), std::tuple(Lid{26}, 2, Lid{1}, 3));
}

TEST(LocalPorts, KnowsEachWordingOfARate) {
  for (const auto& [text, rate] : {std::pair("10 Gb/sec (4X)", "4xSDR"),
                                   {"2.5 Gb/sec (1X SDR)", "1xSDR"},
                                   {"40 Gb/sec (4X FDR10)", "4xFDR10"},
                                   {"100 Gb/sec (2X HDR)", "2xHDR"},
                                   {"800 Gb/sec (4X XDR)", "4xXDR"}}) {
    FakeSysfs sysfs;
    sysfs.add_port("mlx5_0", 1, {{"rate", text}});
    EXPECT_EQ(to_string(sysfs.host().list().ports.at(0).rate), rate);
  }
}

TEST(LocalPorts, ARateThatCannotBeReadDoesNotBreakThePort) {
  FakeSysfs sysfs;
  sysfs.add_port("mlx5_0", 1, {{"state", "5: ACTIVE_DEFER"}});
  sysfs.remove("infiniband/mlx5_0/ports/1/rate");
  const LocalPort port = sysfs.host().list().ports.at(0);
  EXPECT_TRUE(port.active() && !port.rate.known());
}

TEST(LocalPorts, OrdersNamesAsPeopleDoAndHasNoLimitsOnThem) {
  FakeSysfs sysfs;
  sysfs.add_port("mlx5_10", 1);
  sysfs.add_port("mlx5_2", 12);
  sysfs.add_port("mlx5_2", 3);
  sysfs.add_port("a_name_of_more_than_twenty_letters", 0);
  EXPECT_THAT(names_in(sysfs.host().list()),
              ElementsAre("a_name_of_more_than_twenty_letters:0", "mlx5_2:3", "mlx5_2:12", "mlx5_10:1"));
}

TEST(LocalPorts, OnlyInfiniBandIsInfiniBand) {
  FakeSysfs sysfs;
  sysfs.add_port("efa_0", 1, {{"link_layer", "Unknown"}});
  sysfs.add_port("mthca0", 1);
  sysfs.remove("infiniband/mthca0/ports/1/link_layer");
  sysfs.add_port("rxe0", 1, {{"link_layer", "Ethernet"}});
  const auto ports = sysfs.host().list().ports;
  EXPECT_EQ(std::tuple(ports.at(0).is_infiniband, ports.at(1).is_infiniband, ports.at(2).is_infiniband),
            std::tuple(false, true, false));
}

TEST(LocalPorts, ABrokenPortIsDescribedAndTheOthersListed) {
  FakeSysfs sysfs;
  sysfs.add_port("mlx5_0", 1, {{"lid", "junk"}});
  sysfs.add_port("mlx5_0", 2);
  sysfs.write("infiniband/mlx5_1/node_guid", "");
  const auto listing = sysfs.host().list();
  EXPECT_THAT(names_in(listing), ElementsAre("mlx5_0:2"));
  EXPECT_THAT(listing.broken, ElementsAre(HasSubstr("ports/1/lid holds 'junk'"), HasSubstr("mlx5_1 is broken")));
}

TEST(LocalPorts, AnSmiDeviceIsFoldedIntoItsPartnerByItsFirstLivePlane) {
  FakeSysfs sysfs;
  add_planarized_adapter(sysfs);
  const auto listing = sysfs.host().list();
  ASSERT_THAT(names_in(listing), ElementsAre("mlx5_0:1"));
  EXPECT_EQ(listing.ports[0].smi, (PortName{"smi0", 2}));

  sysfs.remove("infiniband/smi0");
  EXPECT_EQ(sysfs.host().list().ports.at(0).smi, std::nullopt);
}

TEST(LocalPorts, ANamedDeviceIsReadWithItsPartnerAndNoOther) {
  FakeSysfs sysfs;
  add_planarized_adapter(sysfs);
  sysfs.add_port("mlx5_1", 1, {{"state", "junk"}});
  for (const char* device : {"mlx5_0", "smi0"}) {
    const auto listing = sysfs.host().list(device);
    EXPECT_EQ(listing.ports.at(0).smi, (PortName{"smi0", 2}));
    EXPECT_TRUE(listing.broken.empty());
  }
  EXPECT_EQ(sysfs.host().list("nonesuch").broken.size(), 1U);
}

TEST(LocalPorts, ReadingAgainShowsChangesAndKeepsThePartner) {
  FakeSysfs sysfs;
  add_planarized_adapter(sysfs);
  const LocalPort port = sysfs.host().list().ports.at(0);
  sysfs.write("infiniband/mlx5_0/ports/1/sm_lid", "0x9");
  sysfs.write("infiniband/mlx5_0/ports/1/pkeys/1", "0x8001");
  const LocalPort fresh = sysfs.host().reread(port).value();
  EXPECT_EQ(std::pair(fresh.sm_lid, fresh.smi), std::pair(Lid{9}, port.smi));
  EXPECT_THAT(sysfs.host().read_pkeys(port.name), ElementsAre(0xffff, 0x8001));

  sysfs.remove("infiniband/mlx5_0");
  EXPECT_FALSE(sysfs.host().reread(port));
}

TEST(LocalPorts, FindsAnyUmadDeviceOrSaysWhyNot) {
  FakeSysfs sysfs;
  sysfs.write("infiniband_mad/issm3/ibdev", "mlx5_0");
  sysfs.write("infiniband_mad/issm3/port", "1");
  sysfs.write("infiniband_mad/umad200/ibdev", "mlx5_0");
  sysfs.write("infiniband_mad/umad200/port", "1");
  EXPECT_EQ(sysfs.host().umad_path({"mlx5_0", 1}).value(), "/dev/infiniband/umad200");
  EXPECT_THAT(sysfs.host().umad_path({"mlx5_0", 2}).error().message, HasSubstr("has no umad device"));
  sysfs.write("infiniband_mad/abi_version", "4");
  EXPECT_THAT(sysfs.host().umad_path({"mlx5_0", 1}).error().message, HasSubstr("ABI version 4"));
  sysfs.remove("infiniband_mad");
  EXPECT_THAT(sysfs.host().umad_path({"mlx5_0", 1}).error().message, HasSubstr("modprobe ib_umad"));
}

TEST(LocalPort, PrefersFullMembershipAndFallsBackOnlyForTheDefaultPartition) {
  const LocalPort port{.pkeys = {0x8001, 0x7fff, 0x0002, 0xffff, 0x8002, 0x0003, 0}};
  EXPECT_EQ(port.pkey_index(0), 3);
  EXPECT_EQ(port.pkey_index(0x7fff), 3);
  EXPECT_EQ(port.pkey_index(0x0002), 4);
  EXPECT_EQ(port.pkey_index(0x8003), 5);
  EXPECT_EQ(port.pkey_index(0x8004), std::nullopt);
  EXPECT_EQ((LocalPort{.pkeys = {0x8001, 0x7fff}}).pkey_index(0), 1);
  EXPECT_EQ((LocalPort{.pkeys = {0x8001}}).pkey_index(0), 0);
}

}  // namespace
}  // namespace ibx
