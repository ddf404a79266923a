#include "support/fake_sysfs.h"

#include <cstdlib>
#include <fstream>

namespace ibx {

FakeSysfs::FakeSysfs() {
  std::string pattern = std::filesystem::temp_directory_path() / "ibx-sysfs-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) throw std::runtime_error("cannot make " + pattern);
  root_ = pattern;
  write("infiniband_mad/abi_version", "5");
}

FakeSysfs::~FakeSysfs() {
  std::error_code ignored;
  std::filesystem::remove_all(root_, ignored);
}

void FakeSysfs::add_port(const std::string& device, unsigned number, const Files& changes) {
  const std::string umad = fmt::format("infiniband_mad/umad{}/", ports_added_++);
  write(umad + "ibdev", device);
  write(umad + "port", std::to_string(number));
  write("infiniband/" + device + "/node_guid", "0002:c903:0000:0100");
  Files files = changes;
  files.insert({{"link_layer", "InfiniBand"},
                {"state", "4: ACTIVE"},
                {"phys_state", "5: LinkUp"},
                {"rate", "200 Gb/sec (4X HDR)"},
                {"lid", "0x1a"},
                {"lid_mask_count", "0"},
                {"sm_lid", "0x1"},
                {"sm_sl", "0"},
                {"cap_mask", "0xa751e848"},
                {"gids/0", fmt::format("fe80:0000:0000:0000:0002:c903:0000:{:04x}", ports_added_)},
                {"pkeys/0", "0xffff"}});
  for (const auto& [name, line] : files) write(fmt::format("infiniband/{}/ports/{}/{}", device, number, name), line);
}

void FakeSysfs::write(const std::string& path, const std::string& line) const {
  std::filesystem::create_directories((root_ / path).parent_path());
  std::ofstream(root_ / path) << line << '\n';
}

}  // namespace ibx
