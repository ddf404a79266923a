// The file of accepted fabrics, as docs/dev/formats.md describes it.
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>

#include "history/accepted.h"
#include "history/fields.h"

namespace ibx::history {
namespace {

constexpr std::string_view accepted_type = "ibx-accepted";
constexpr uint64_t accepted_version = 1;
constexpr size_t max_accepted_size = 256 * mebibyte;

FieldWriter& put_port(FieldWriter& fields, PortRef port) { return fields.number(port.node).number(port.port); }

FieldWriter& put_floor(FieldWriter& fields, const RateFloor& floor) {
  const Speed speed = floor.least.speed;
  return fields.number(floor.least.lanes).text(speed == Speed::unknown ? "" : to_string(speed)).number(floor.gbps);
}

void encode_fabric(const AcceptedFabric& fabric, std::string& bytes) {
  const Baseline& cabling = fabric.cabling;
  const auto add = [&bytes](std::string_view type, const auto& put_fields) {
    FieldWriter fields(type);
    put_fields(fields);
    bytes += fields.line();
  };
  add("fabric", [&](FieldWriter& fields) {
    fields.text(fabric.name).time(fabric.time).number(cabling.is_plan ? 1 : 0).number(cabling.is_listing ? 1 : 0);
  });
  for (size_t i = 0; i < cabling.members.size(); ++i) {
    add("node", [&](FieldWriter& fields) {
      const Baseline::Member& member = cabling.members[i];
      fields.guid(member.guid).text(member.name).number(fabric.types[i] ? raw(*fabric.types[i]) : 0);
      fields.text(member.whole).number(member.counts_adapters ? 1 : 0);
    });
  }
  for (const auto& port : cabling.port_guids) {
    add("port", [&](FieldWriter& fields) { fields.number(port.first).guid(port.second); });
  }
  for (const Baseline::Cable& cable : cabling.cables) {
    add("cable", [&](FieldWriter& fields) { put_floor(put_port(put_port(fields, cable.a), cable.b), cable.rate); });
  }
  for (const PortRef port : cabling.spare_ports) add("spare", [&](FieldWriter& fields) { put_port(fields, port); });
  for (const Baseline::LabelledRow& row : cabling.labelled_rows) {
    add("labelled", [&](FieldWriter& fields) {
      put_floor(fields, row.rate).text(row.why_unread).number(row.ends.size());
      for (const auto& end : row.ends) put_port(fields, end.at).text(end.label);
    });
  }
  for (const AcceptedManager& manager : fabric.managers) {
    add("manager", [&](FieldWriter& fields) {
      put_port(fields, manager.at).guid(manager.port_guid).number(manager.priority).number(manager.is_master ? 1 : 0);
    });
  }
}

// Reads the lines that follow a "fabric" line.
class AcceptedLine {
 public:
  AcceptedLine(FieldReader& fields, AcceptedFabric& fabric) : fields_(fields), fabric_(fabric) {}

  void read() {
    const std::string_view type = fields_.type();
    if (type == "node") {
      read_node();
    } else if (type == "port") {
      const NodeIndex node = member();
      cabling_.port_guids.emplace_back(node, fields_.guid().value_or(Guid{}));
    } else if (type == "cable") {
      cabling_.cables.push_back({port(), port(), floor()});
    } else if (type == "spare") {
      cabling_.spare_ports.push_back(port());
    } else if (type == "labelled") {
      read_labelled_row();
    } else if (type == "manager") {
      fabric_.managers.push_back({port(), fields_.guid().value_or(Guid{}), byte(), fields_.number(1) != 0});
    }
  }

 private:
  uint8_t byte() { return static_cast<uint8_t>(fields_.number(UINT8_MAX)); }
  PortRef port() { return {member(), byte()}; }

  NodeIndex member() {
    const uint64_t place = fields_.number(UINT32_MAX);
    if (place >= cabling_.members.size()) fields_.refuse();
    return static_cast<NodeIndex>(place);
  }

  RateFloor floor() {
    RateFloor rate(LinkRate{byte(), parse_speed(fields_.text()).value_or(Speed::unknown)});
    rate.gbps = static_cast<unsigned>(fields_.number(UINT16_MAX));
    return rate;
  }

  void read_node() {
    Baseline::Member& added = cabling_.members.emplace_back();
    added.guid = fields_.guid();
    added.name = fields_.text();
    const uint8_t type = byte();
    fabric_.types.push_back(type != 0 ? std::optional(static_cast<NodeType>(type)) : std::nullopt);
    added.whole = fields_.text();
    added.counts_adapters = fields_.number(1) != 0;
  }

  void read_labelled_row() {
    Baseline::LabelledRow row{.rate = floor(), .why_unread = fields_.text()};
    for (size_t left = fields_.number(2); left != 0; --left) row.ends.push_back({port(), fields_.text()});
    if (row.ends.empty()) fields_.refuse();
    cabling_.unread_rows.push_back(row.why_unread);
    cabling_.labelled_rows.push_back(std::move(row));
  }

  FieldReader& fields_;
  AcceptedFabric& fabric_;
  Baseline& cabling_ = fabric_.cabling;
};

}  // namespace

std::string encode_accepted(std::span<const AcceptedFabric> fabrics) {
  std::string bytes = FieldWriter(accepted_type).number(accepted_version).line();
  for (const AcceptedFabric& fabric : fabrics) encode_fabric(fabric, bytes);
  return bytes + FieldWriter("end").line();
}

Result<std::vector<AcceptedFabric>> decode_accepted(std::string_view bytes, std::string_view file_name) {
  std::vector<AcceptedFabric> fabrics;
  size_t number = 1;
  for (; const auto line = take_line(bytes); ++number) {
    FieldReader fields(*line);
    if (number == 1) {
      if (fields.type() != accepted_type) break;
      if (fields.number() > accepted_version && fields.ok()) {
        return fail("{} was written by a later version of ibx", file_name);
      }
    } else if (fields.type() == "end" && fields.ok() && bytes.empty()) {
      return fabrics;
    } else if (fields.type() == "fabric") {
      AcceptedFabric& fabric = fabrics.emplace_back(AcceptedFabric{fields.text(), fields.time()});
      fabric.cabling.is_plan = fields.number(1) != 0;
      fabric.cabling.is_listing = fields.number(1) != 0;
    } else if (fabrics.empty() || fields.type() == "end") {
      break;
    } else {
      AcceptedLine(fields, fabrics.back()).read();
    }
    if (!fields.ok()) break;
  }
  return fail("{}:{}: the file is damaged or cut short; 'ibx accept --force' replaces it", file_name, number);
}

Result<std::vector<AcceptedFabric>> read_accepted(const std::string& state_folder) {
  const std::string path = accepted_path(state_folder);
  if (access(path.c_str(), F_OK) != 0 && (errno == ENOENT || errno == ENOTDIR)) return std::vector<AcceptedFabric>();
  return decode_accepted(IBX_TRY(read_file(path, max_accepted_size)), path);
}

Result<> write_accepted(const std::string& state_folder, std::span<const AcceptedFabric> fabrics) {
  return replace_file(accepted_path(state_folder), encode_accepted(fabrics), readable_by_all);
}

Result<Descriptor> lock_accepted(const std::string& state_folder) {
  IBX_TRY(make_folders(state_folder));
  Descriptor folder(open(state_folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!folder || flock(folder.get(), LOCK_EX) != 0) return fail_errno("cannot lock " + state_folder);
  return folder;
}

}  // namespace ibx::history
