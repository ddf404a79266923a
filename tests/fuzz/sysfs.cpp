#include <array>
#include <filesystem>
#include <fstream>

#include "base/text.h"
#include "host/rules.h"
#include "support/fake_sysfs.h"

// Each line of the input is the content of one of an adapter's files in sysfs.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  namespace fs = std::filesystem;
  using namespace ibx;
  constexpr std::array files{"node_type",
                             "node_guid",
                             "fw_ver",
                             "hca_type",
                             "board_id",
                             "ports/1/state",
                             "ports/1/phys_state",
                             "ports/1/rate",
                             "ports/1/lid",
                             "ports/1/sm_lid",
                             "ports/1/link_layer",
                             "ports/1/gids/0",
                             "ports/1/pkeys/0",
                             "ports/1/counters/symbol_error",
                             "ports/1/counters/link_downed",
                             "ports/1/hw_counters/local_ack_timeout_err",
                             "../../class",
                             "../../max_link_speed",
                             "../../current_link_speed",
                             "../../max_link_width",
                             "../../current_link_width",
                             "../../../max_link_speed",
                             "../../../max_link_width",
                             "../../net/ib0/type",
                             "../../net/ib0/address",
                             "../../net/ib0/flags",
                             "../../net/ib0/operstate"};
  static const FakeSysfs scratch;
  const fs::path& root = scratch.root();
  const fs::path function = root / "devices/pci0000:00/0000:00:01.0/0000:01:00.0",
                 device = function / "infiniband/mlx5_0";
  if (fs::create_directories(device)) {
    fs::create_directories(root / "class/infiniband");
    fs::create_directory_symlink(device, root / "class/infiniband/mlx5_0");
    fs::create_directory_symlink(function, device / "device");
  }
  const std::vector<std::string_view> lines = split({reinterpret_cast<const char*>(data), size}, '\n');
  for (size_t at = 0; at < files.size(); ++at) {
    const fs::path file = (device / files.at(at)).lexically_normal();
    fs::create_directories(file.parent_path());
    std::ofstream(file) << (at < lines.size() ? lines[at] : "") << '\n';
  }
  const host::InventoryOptions options{root.string()};
  const host::Expectation expected;
  const host::Inventory inventory = take_inventory(options, expected.thresholds);
  host::LastRun past;
  past.add(inventory, "boot", {});
  host::apply_rules({inventory, past, options, expected, {}});
  return 0;
}
